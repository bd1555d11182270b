"""Write the test documents with real writers, and record what markitdown reads in them.

Run it in this folder. It needs soffice on the PATH, and these packages: python-docx,
python-pptx, openpyxl, msoffcrypto-tool and markitdown[docx,pptx,xlsx].
"""

import datetime as dt
import gzip
import io
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import nsdecls
from docx.oxml.parser import parse_xml
from markitdown import MarkItDown
from msoffcrypto.format.ooxml import OOXMLFile  # type: ignore[import-untyped]
from openpyxl.comments import Comment
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

HERE = Path(__file__).parent
TOPICS = ["Intake", "Filters", "Pumps", "Storage", "Metering", "Billing"]
REGIONS = ["North", "South", "Zürich", "東京"]


def convert(source: Path, extension: str, target: str) -> None:
    """Have LibreOffice open a file and save it in a format."""
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation={Path(folder, 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", extension]
        subprocess.run([*command, "--outdir", folder, source], check=True)
        shutil.move(Path(folder, f"{source.stem}.{extension}"), HERE / target)


def picture() -> io.BytesIO:
    data = io.BytesIO()
    Image.new("RGB", (8, 8), "navy").save(data, "PNG")
    return data


def report() -> None:
    document = docx.Document()
    document.core_properties.author = ""
    document.add_heading("Water works review", 1)
    for number, topic in enumerate(TOPICS, 1):
        document.add_heading(topic, 2)
        paragraph = document.add_paragraph(f"{topic} ran for {number * 61} days, ")
        paragraph.add_run("with no ").bold = True
        paragraph.add_run("stop").bold = True
        paragraph.add_run(" in Zürich or 東京. See ")
        address = f"https://example.com/{topic.lower()}"
        link = document.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, True)
        paragraph._p.append(
            parse_xml(
                f'<w:hyperlink {nsdecls("w", "r")} r:id="{link}">'
                "<w:r><w:t>the log</w:t></w:r></w:hyperlink>"
            )
        )
        document.add_paragraph(f"Check the {topic.lower()} weekly", "List Bullet")
        document.add_paragraph(f"Keep {number + 1} spares", "List Bullet")
    document.add_heading("Steps", 2)
    for step in ["Close the valve", "Drain the tank", "Change the seal"]:
        document.add_paragraph(step, "List Number")
    table = document.add_table(0, 3)
    rows = [["Part", "Count", "Remark"]]
    rows += [[t, str(len(t) * 7), f"serviced in week {len(t)}"] for t in TOPICS]
    for row in rows:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    document.add_picture(picture())
    document.save(str(HERE / "report.docx"))


def sales() -> None:
    book = openpyxl.Workbook()
    book.properties.creator = None
    sheet = book.worksheets[0]
    sheet.title = "Sales"
    sheet.append(["Code", "Region", "Day", "Units", "Price"])
    for n in range(1, 41):
        day = dt.date(2024, 1, 1) + dt.timedelta(days=n * 9)
        sheet.append([f"{n * 37:05}", REGIONS[n % 4], day, n * n, n * 1.25 - 7])
    stock = book.create_sheet("Stock")
    stock.append(["Part", "Count"])
    for topic in TOPICS:
        stock.append([topic, len(topic) * 7])
    book.save(HERE / "sales.xlsx")
    cells = {
        s.title: [[str(v).removesuffix(" 00:00:00") for v in r] for r in s.values]
        for s in openpyxl.load_workbook(HERE / "sales.xlsx")
    }
    (HERE / "sales.cells.json").write_text(json.dumps(cells) + "\n")


def formats() -> None:
    book = openpyxl.Workbook()
    book.properties.creator = None
    sheet = book.worksheets[0]
    sheet.title = "Formats"
    cases: list[tuple[str, str | float | dt.date | dt.time | dt.timedelta, str]] = [
        ("date", dt.date(2024, 2, 29), "dd/mm/yyyy"),
        ("moment", dt.datetime(2024, 2, 29, 13, 5, 9), "yyyy-mm-dd hh:mm:ss"),
        ("time", dt.time(8, 30), "hh:mm"),
        ("elapsed", dt.timedelta(hours=30, minutes=15), "[h]:mm:ss"),
        ("percent", 0.1234, "0.0%"),
        ("money", -1234.5, "[$€-407]#,##0.00"),
        ("postcode", 501, "00000"),
        ("sum", 0.1 + 0.2, "0.0"),
        ("truth", True, "General"),
        ("formula", "=6*7", "General"),
        ("error", "=1/0", "General"),
        ("text", "a|b\nc", "General"),
    ]
    for name, value, code in cases:
        sheet.append([name, value])
        sheet.cell(sheet.max_row, 2).number_format = code
    layout = book.create_sheet("Layout")
    layout["A1"] = "Teams"
    layout.merge_cells("A1:C1")
    for row in [[], ["Site", "Team", "Size"], ["North", "red", 3], [None, "blue", 4]]:
        layout.append(row)
    layout.merge_cells("A4:A5")
    layout.append(["South", "green", 5])
    layout.row_dimensions[6].hidden = True
    layout.column_dimensions["B"].hidden = True
    layout["C4"].comment = Comment("One is on leave", "Reviewer")
    layout["B4"].hyperlink = "https://example.com/red"
    secret = book.create_sheet("Old prices")
    secret.sheet_state = "hidden"
    secret["C2"], secret["AA900"] = "near", "far"
    book.create_sheet("Empty")
    book.save(HERE / "formats.xlsx")


def deck() -> None:
    show = pptx.Presentation()
    show.core_properties.author = show.core_properties.last_modified_by = ""
    for number, topic in enumerate(TOPICS[:4], 1):
        slide = show.slides.add_slide(show.slide_layouts[1])
        slide.shapes.title.text = topic
        body = slide.placeholders[1].text_frame
        body.text = f"{topic} ran for {number * 61} days"
        detail = body.add_paragraph()
        detail.text, detail.level = f"Keep {number + 1} spares", 1
        slide.notes_slide.notes_text_frame.text = f"Mention the {topic.lower()} log"
    slide = show.slides.add_slide(show.slide_layouts[5])
    slide.shapes.title.text = "Figures"
    box = (Inches(1), Inches(2), Inches(3), Inches(2))
    table = slide.shapes.add_table(2, 2, *box).table
    for place, text in enumerate(["Part", "Count", "Seals", "35"]):
        table.cell(place // 2, place % 2).text = text
    data = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = ["Spring", "Autumn"]
    data.add_series("Flow", (12.5, 19.5))  # type: ignore[no-untyped-call]
    box = (Inches(5), Inches(2), Inches(4), Inches(3))
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *box, data)
    # The last slide moves to the front, so that the parts' names are out of order.
    order = show.slides._sldIdLst
    order.insert(0, order[-1])
    show.slides[4].element.set("show", "0")
    show.save(str(HERE / "deck.pptx"))


def unreadable() -> None:
    """Write the encrypted and the old files, which are large until they are packed."""
    with (HERE / "sales.xlsx").open("rb") as plain:
        locked = io.BytesIO()
        OOXMLFile(plain).encrypt("test", locked)
    (HERE / "locked.xlsx.gz").write_bytes(gzip.compress(locked.getvalue(), mtime=0))
    for source, old in [
        ("review.odt", "doc"),
        ("sales.xlsx", "xls"),
        ("deck.pptx", "ppt"),
    ]:
        convert(HERE / source, old, "old")
        packed = gzip.compress((HERE / "old").read_bytes(), mtime=0)
        (HERE / f"old.{old}.gz").write_bytes(packed)
        (HERE / "old").unlink()


def main() -> None:
    report()
    sales()
    formats()
    deck()
    for name, open_form in [
        ("report.docx", "odt"),
        ("sales.xlsx", "ods"),
        ("formats.xlsx", "ods"),
        ("deck.pptx", "odp"),
    ]:
        stem, extension = name.split(".")
        convert(HERE / name, open_form, f"{stem}.{open_form}")
        convert(HERE / name, extension, f"{stem}-libre.{extension}")
    convert(HERE / "review.fodt", "odt", "review.odt")
    convert(HERE / "review.fodt", "docx", "review.docx")
    unreadable()
    reader = MarkItDown()
    for pattern in ["report*.docx", "sales*.xlsx", "deck*.pptx"]:
        for path in HERE.glob(pattern):
            text = reader.convert(path).markdown
            (HERE / f"{path.name}.markitdown").write_text(text)


if __name__ == "__main__":
    main()
