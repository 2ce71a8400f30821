"""The appearance of a sheet in Excel's format of 1997 to 2003."""

import io
from itertools import pairwise

from groundfit.tables.formats.appearance import Appearance, raised_number

_RAISED = 1  # a font's escapement


def xls_appearance(content: bytes, name: str) -> Appearance:
    import xlrd

    options = {"formatting_info": True, "on_demand": True, "ragged_rows": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(file_contents=content, logfile=io.StringIO(), **options) as book:
        sheet = book.sheet_by_name(name)
    codes = {key: form.format_str or "" for key, form in book.format_map.items()}
    used = [codes.get(style.format_key, "") for style in book.xf_list]
    styles = {index: code for index, code in enumerate(used) if "%" in code}
    cells = ((i, j) for i in range(sheet.nrows if styles else 0) for j in range(sheet.row_len(i)))

    texts = {}
    for place, changes in sheet.rich_text_runlist_map.items():
        text = str(sheet.cell_value(*place))
        starts, fonts = zip((0, book.xf_list[sheet.cell_xf_index(*place)].font_index), *changes)
        parts = [text[start:stop] for start, stop in pairwise([*starts, len(text)])]
        if number := raised_number(zip(parts, (book.font_list[font].escapement == _RAISED for font in fonts))):
            texts[place] = number
    return Appearance(
        percents=[(cell, styles[style]) for cell in cells if (style := sheet.cell_xf_index(*cell)) in styles],
        texts=texts,
        hidden_rows={i for i, row in sheet.rowinfo_map.items() if row.hidden},
        hidden_columns={j for j, column in sheet.colinfo_map.items() if column.hidden},
    )
