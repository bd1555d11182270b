"""Write the image fixtures beside this file. Needs: pip install pillow

Upright, each is 64 by 32 pixels, and its quarters are red, green, blue and white.
"""

from pathlib import Path

from PIL import ExifTags, Image

HERE = Path(__file__).parent
# What a camera does to the upright picture before it stores each orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def quarters() -> Image.Image:
    image = Image.new("RGB", (64, 32), "white")
    image.paste((255, 0, 0), (0, 0, 32, 16))
    image.paste((0, 255, 0), (32, 0, 64, 16))
    image.paste((0, 0, 255), (0, 16, 32, 32))
    return image


def save_turned(orientation: int, suffix: str) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = quarters().transpose(STORED[orientation])
    stored.save(HERE / f"turned{orientation}.{suffix}", exif=exif)


def main() -> None:
    image, black = quarters(), Image.new("RGB", (64, 32))
    for orientation in STORED:
        save_turned(orientation, "jpg")
    for suffix in ["png", "webp", "tiff"]:
        save_turned(6, suffix)
    for suffix in ["png", "jpg", "webp", "gif", "bmp", "avif"]:
        image.save(HERE / f"plain.{suffix}")
    for suffix in ["png", "webp", "gif"]:
        image.save(HERE / f"animated.{suffix}", save_all=True, append_images=[black])
    image.save(HERE / "progressive.jpg", progressive=True)
    image.convert("CMYK").save(HERE / "cmyk.jpg")
    image.save(HERE / "lossless.webp", lossless=True)
    image.save(
        HERE / "pages.tiff",
        save_all=True,
        append_images=[black],
        compression="tiff_lzw",
    )


if __name__ == "__main__":
    main()
