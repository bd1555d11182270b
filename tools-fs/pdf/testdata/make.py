"""Write the PDF fixtures beside this file, each with a real writer.

Needs LibreOffice, DejaVu Sans, and: pip install fpdf2 uharfbuzz pillow pypdf reportlab
"""

import io
import subprocess
import tempfile
from pathlib import Path

from fpdf import FPDF
from PIL import Image, ImageDraw
from pypdf import PdfWriter
from pypdf.annotations import FreeText, Text
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

HERE = Path(__file__).parent
FONT = "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"
# The first line has lam and alef as one glyph. The second has them the other way round.
RIGHT_TO_LEFT = ["السلام عليكم لا الإسلام", "سالم قال", "ثلاثة 25 كتابا", "שלום עולם"]


def right_to_left_by_libreoffice() -> None:
    lines = "".join(f'<p dir="rtl">{line}</p>' for line in RIGHT_TO_LEFT)
    page = f'<meta charset="utf-8"><body style="font-family: DejaVu Sans">{lines}'
    page += "<p>the office says سلام twice</p>"
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "arabic-libreoffice.html")
        source.write_text(page, encoding="utf-8")
        profile = f"-env:UserInstallation={Path(folder).as_uri()}"
        convert = ["--headless", "--convert-to", "pdf", "--outdir", str(HERE)]
        convert.append("--infilter=HTML (StarWriter)")
        subprocess.run(["soffice", profile, *convert, str(source)], check=True)


def right_to_left_by_fpdf() -> None:
    pdf = FPDF()
    pdf.add_page()
    pdf.add_font("DejaVu", fname=FONT)
    pdf.set_font("DejaVu", size=14)
    pdf.set_text_shaping(True)
    for line in [*RIGHT_TO_LEFT, "the office says سلام twice"]:
        pdf.cell(text=line, h=10, new_x="LMARGIN", new_y="NEXT")
    pdf.output(str(HERE / "arabic-fpdf.pdf"))


def right_to_left_by_reportlab() -> None:
    """It cannot shape text, so its users give it presentation forms, from the left."""
    pdfmetrics.registerFont(TTFont("DejaVu", FONT))
    canvas = Canvas(str(HERE / "arabic-reportlab.pdf"), invariant=True)
    canvas.setFont("DejaVu", 14)
    canvas.drawString(50, 700, "\ufee1\ufefc\ufeb3")
    canvas.drawString(50, 660, "\ufee1\ufefc\ufeb3\ufef9\ufe8d")
    canvas.save()


def form() -> None:
    blank = io.BytesIO()
    canvas = Canvas(blank, pagesize=(400, 400), invariant=True)
    for row, label in enumerate(["Town", "Street", "Insured", "Size", "Colour"]):
        canvas.drawString(20, 360 - 40 * row, label)
    fields = canvas.acroForm
    fields.textfield(name="f1", tooltip="Town", x=100, y=350, height=24)
    fields.textfield(name="street", x=100, y=310, height=24)
    fields.checkbox(name="insured", x=100, y=270, checked=True)
    fields.checkbox(name="urgent", x=140, y=270)
    fields.radio(name="size", value="small", x=100, y=230)
    fields.radio(name="size", value="large", x=140, y=230, selected=True)
    colours = ["red", "green"]
    fields.choice(name="colour", value="green", options=colours, x=100, y=180)
    fields.textfield(name="pin", value="4711", fieldFlags="password", x=100, y=130)
    fields.textfield(name="unseen", value="x", annotationFlags="hidden", x=100, y=80)
    canvas.showPage()
    canvas.save()
    writer = PdfWriter(clone_from=blank)
    writer.update_page_form_field_values(writer.pages[0], {"f1": "Zürich"})
    writer.add_annotation(0, FreeText(text="Typed on top", rect=(20, 20, 200, 50)))
    writer.add_annotation(0, Text(text="Check this", rect=(300, 20, 320, 40)))
    writer.write(HERE / "form.pdf")


def scan() -> None:
    """Page 1 is only a picture, 2 is one with a stamp in text, and 3 is blank."""
    sheet = Image.new("L", (850, 1100), "white")
    ImageDraw.Draw(sheet).rectangle((0, 0, 424, 549), fill="black")
    canvas = Canvas(str(HERE / "scan.pdf"), pagesize=(612, 792), invariant=True)
    for stamp in ["", "Scanned copy"]:
        canvas.drawImage(ImageReader(sheet), 0, 0, 612, 792)
        if stamp:
            canvas.drawString(400, 20, stamp)
        canvas.showPage()
    canvas.showPage()
    canvas.save()


if __name__ == "__main__":
    right_to_left_by_libreoffice()
    right_to_left_by_fpdf()
    right_to_left_by_reportlab()
    form()
    scan()
