"""Makes the two fonts in this folder from Liberation 2.1.5: `python subset.py FOLDER_OF_LIBERATION`.

The licence reserves the name Liberation for the unmodified fonts, so the subsets are renamed.
"""

import sys
from pathlib import Path

from fontTools import subset, ttLib
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen

# Latin, Greek, punctuation, superscripts and subscripts, arrows, and mathematics.
UNICODES = "20-17f,391-3c9,3d1,3d5,2010-2026,2070-209c,2190-2193,2200-22ff,fffd"
FAMILY, FULL_NAME, POSTSCRIPT_NAME, COPYRIGHT, LICENCE = 1, 4, 6, 0, 13


def add_superscript(font: ttLib.TTFont, character: str, plain: str) -> None:
    """Liberation lacks two that powers of ten need. They are shrunk and raised as its 8 is."""
    names, outlines = font.getBestCmap(), font["glyf"]
    eight, raised = outlines[names[ord("8")]], outlines[names[ord("⁸")]]
    across = font["hmtx"][names[ord("⁸")]][0] / font["hmtx"][names[ord("8")]][0]
    up = (raised.yMax - raised.yMin) / (eight.yMax - eight.yMin)
    pen = TTGlyphPen(None)
    shrunk = TransformPen(pen, (across, 0, 0, up, 0, raised.yMin - up * eight.yMin))
    font.getGlyphSet()[names[ord(plain)]].draw(shrunk)
    name = f"uni{ord(character):04X}"
    font["hmtx"][name] = tuple(round(across * length) for length in font["hmtx"][names[ord(plain)]])
    outlines[name] = pen.glyph()
    for table in font["cmap"].tables:
        if table.isUnicode():
            table.cmap[ord(character)] = name


for style in ("Sans", "Serif"):
    font = ttLib.TTFont(Path(sys.argv[1]) / f"Liberation{style}-Regular.ttf", recalcTimestamp=False)
    options = subset.Options(
        hinting=False, layout_features=[], notdef_outline=True, name_IDs=[COPYRIGHT, 2, LICENCE]
    )
    options.drop_tables += ["kern", "FFTM", "GPOS", "GSUB", "GDEF"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=subset.parse_unicodes(UNICODES))
    subsetter.subset(font)
    add_superscript(font, "⁰", "0")
    add_superscript(font, "⁻", "−")
    for name_id in (FAMILY, FULL_NAME, POSTSCRIPT_NAME):
        font["name"].setName(f"Figure{style}", name_id, 3, 1, 0x409)
    font.save(Path(__file__).parent / f"Figure{style}.ttf")
