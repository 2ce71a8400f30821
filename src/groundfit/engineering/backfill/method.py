"""The formulas behind a design, and what they assume. Every summary, report and batch sheet states them."""

from collections.abc import Iterator

from groundfit.engineering.assumptions import Assumption, state
from groundfit.messages import Message, phrase

_SIDE = r"(side ?wall|end ?wall|side|wall|face)"
_WHICH_SIDE = r"(one|1|single|vertical|north|south|east|west|left|right|front|end)"
_SEVERAL = r"(both|two|double|2|three|3|four|4|all|multiple|several)"
ASSUMPTIONS = (
    Assumption(
        phrase("the fill rests on a floor and is not undercut, and only one vertical side of it is exposed"),
        outside=(
            r"under ?(cut|min(ed|ing))\w*|under ?hand|sill (mat|pillar)|(horizontal|base|bottom|roof) exposure"
            r"|(exposed|mined|mining) (from )?(below|beneath|underneath)"
            rf"|{_SEVERAL} (exposed |vertical )?{_SIDE}[sd]?|{_SEVERAL} exposures?"
            r"|下向|假顶|人工顶[板柱]|[底下][部面板][暴揭]露|下[部方](回采|开采|采空)"
            r"|(([两双三四多]|[2-4] ?)个?[侧面帮]+)[暴揭]露"
        ),
        topic=(
            r"(\w+ )?(exposures?|exposed)( (type|mode|case|condition|kind|faces?|walls?|sides?|surfaces?))?"
            r"|(type|kind|mode) of exposure|((number|no) of )?(exposed (faces|walls|sides)|(faces|walls|sides) exposed)"
            r"|(充填体)?[暴揭]露(方式|形式|类型|面|面数量?|部位|位置|情况|条件|状态)?|临空面"
        ),
        inside=(
            rf"^({_WHICH_SIDE} )*({_SIDE}|{_WHICH_SIDE}|lateral)( only)?( exposed| exposure)?$"
            r"|^([单一东南西北][侧面帮]+|侧[壁帮向面])([暴揭]露)?$"
        ),
    ),
    Assumption(phrase("no load stands on the fill"), outside=r"surcharged?|超载|附加荷载|堆载"),
    Assumption(phrase("the fill has no friction, and is fully bonded to the two walls beside that side"), outside=""),
)


def about_method(has_line: bool) -> Iterator[Message]:
    yield Message(
        "fill_formula",
        "The required strength is Mitchell's (1982) for an exposed face of height H and length L: safety factor x "
        "unit weight x H / (1 + H/L).",
    )
    yield state(ASSUMPTIONS)
    if has_line:
        yield Message(
            "line_formula",
            "The loss along the line is Buckingham and Reiner's, for a Bingham paste in laminar flow in a full, "
            "straight pipe.",
        )
