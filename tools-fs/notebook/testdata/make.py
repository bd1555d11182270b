"""Writes analysis.ipynb with nbformat. Run it in this folder; it needs nbformat and Pillow."""

import base64
import importlib
import io
from typing import Any

# Imported by name, so that this file can be type-checked where they are not installed.
nbformat: Any = importlib.import_module("nbformat")
Image: Any = importlib.import_module("PIL.Image")
v4: Any = nbformat.v4


def png(width: int, height: int) -> str:
    out = io.BytesIO()
    Image.new("RGB", (width, height), "teal").save(out, "PNG", optimize=True)
    return base64.b64encode(out.getvalue()).decode()


def plot(width: int, height: int) -> Any:
    data = {
        "image/png": png(width, height),
        "text/plain": f"<Figure size {width}x{height}>",
    }
    return v4.new_output("display_data", data)


def stream(text: str) -> Any:
    return v4.new_output("stream", name="stdout", text=text)


def main() -> None:
    table = {
        "text/plain": "     city  sales\n0  Zürich     12",
        "text/html": "<table></table>",
    }
    styled = {
        "text/plain": "<IPython.core.display.Markdown object>",
        "text/markdown": "**done**",
    }
    widget = {
        "text/plain": "Slider()",
        "application/vnd.jupyter.widget-view+json": {"model_id": "1"},
    }
    traceback = ["\x1b[0;31m-----\x1b[0m", "\x1b[0;31mKeyError\x1b[0m: 'price'"]
    cells = [
        v4.new_markdown_cell(
            "# Sales in Zürich 🙂\n\n![logo](attachment:logo.png)",
            attachments={"logo.png": {"image/png": png(8, 8)}},
        ),
        v4.new_code_cell(
            'df = load("sales.csv")\nif len(df) < 2:\n\tprint("few\\n")\ndf',
            outputs=[v4.new_output("execute_result", table, execution_count=1)],
        ),
        v4.new_code_cell(
            "train(df)",
            outputs=[stream("\r 10%"), stream("\r100%"), stream("\nsaved df\n")],
        ),
        v4.new_code_cell(
            "log()", outputs=[stream("".join(f"epoch {i}\n" for i in range(400)))]
        ),
        v4.new_code_cell("draw()", outputs=[plot(64, 48), plot(2400, 30)]),
        v4.new_code_cell(
            'df["price"]',
            outputs=[
                v4.new_output(
                    "error", ename="KeyError", evalue="'price'", traceback=traceback
                )
            ],
        ),
        v4.new_code_cell(
            "show()",
            outputs=[
                v4.new_output("display_data", styled),
                v4.new_output("display_data", widget),
            ],
        ),
        v4.new_raw_cell(""),
    ]
    for number, cell in enumerate(cells, 1):
        cell["id"] = f"c{number}"
    notebook = v4.new_notebook(
        cells=cells, metadata={"language_info": {"name": "python"}}
    )
    nbformat.validate(notebook)
    nbformat.write(notebook, "analysis.ipynb")


if __name__ == "__main__":
    main()
