"""Turns what the app has on its screen into a PNG, cell by cell."""

import io
from xml.sax.saxutils import escape

import resvg_py
from PIL import Image
from rich.cells import cell_len
from rich.color import Color
from textual.app import App

CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, BASELINE, PADDING = 9, 18, 15, 14, 8
FONTS = "DejaVu Sans Mono, Menlo, Liberation Mono, monospace"
COLOURS = 96


def picture(app: App[None], scale: int = 1) -> Image.Image:
    png = resvg_py.svg_to_bytes(svg_string=_svg(app), zoom=scale)
    image = Image.open(io.BytesIO(bytes(png))).convert("RGB")
    return image.quantize(COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def _hex(colour: Color | None, otherwise: str) -> str:
    return otherwise if colour is None or colour.is_default else colour.get_truecolor().hex


def _svg(app: App[None]) -> str:
    paper, ink = app.current_theme.background or "#000000", app.current_theme.foreground or "#ffffff"
    grounds, texts = [f'<rect width="100%" height="100%" fill="{paper}"/>'], []
    for row, strip in enumerate(app.screen._compositor.render_strips()):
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
