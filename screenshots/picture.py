"""Turns what the app has on its screen into a PNG, cell by cell."""

import io
from collections.abc import Sequence
from xml.sax.saxutils import escape

import resvg_py
from PIL import Image
from rich.cells import cell_len
from rich.color import Color

from app.tui.dashboard import Dashboard
from app.tui.textual_compat import rendered
from widgets.base.lines import Ground, Tone
from widgets.base.palette import INKS, PAPERS

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, PADDING = 9, 18, 15, 14, 8
FONTS = "DejaVu Sans Mono, Menlo, Liberation Mono, monospace"
COLOURS = 160


def picture(app: Dashboard) -> Image.Image:
    return Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(svg_string=_svg(app))))).convert("RGB")


def with_few_colours(images: Sequence[Image.Image]) -> list[Image.Image]:
    """One palette for all, so that an animation stores only what changes."""
    width, height = images[0].size
    sheet = Image.new("RGB", (width, height * len(images)))
    for index, image in enumerate(images):
        sheet.paste(image, (0, height * index))
    sheet = sheet.quantize(COLOURS, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    return [sheet.crop((0, height * index, width, height * (index + 1))) for index in range(len(images))]


def _hex(colour: Color | None, otherwise: str) -> str:
    return otherwise if colour is None or colour.is_default else colour.get_truecolor().hex


def _svg(app: Dashboard) -> str:
    paper, ink = PAPERS[Ground.NONE][app.look.light], INKS[Tone.TEXT][app.look.light]
    grounds, texts = [f'<rect width="100%" height="100%" fill="{paper}"/>'], []
    for row, strip in enumerate(rendered(app.screen)):
        x, y = PADDING, PADDING + row * CELL_HEIGHT
        for text, style, _ in strip:
            front, back = _hex(style and style.color, ink), _hex(style and style.bgcolor, paper)
            if style and style.reverse:
                front, back = back, front
            width = cell_len(text) * CELL_WIDTH
            grounds.append(f'<rect x="{x}" y="{y}" width="{width}" height="{CELL_HEIGHT}" fill="{back}"/>')
            weight = "bold" if style and style.bold else "normal"
            for character in text:
                if character != " ":
                    place = f'x="{x}" y="{y + BASELINE}"'
                    texts.append(
                        f'<text {place} fill="{front}" font-weight="{weight}">{escape(character)}</text>'
                    )
                x += cell_len(character) * CELL_WIDTH
    width, height = app.size.width * CELL_WIDTH + 2 * PADDING, app.size.height * CELL_HEIGHT + 2 * PADDING
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="{FONTS}" font-size="{FONT_SIZE}">{"".join(grounds + texts)}</svg>'
    )
