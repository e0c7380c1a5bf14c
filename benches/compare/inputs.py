"""Seeded inputs."""

import io
import random

from PIL import Image, ImageChops, ImageDraw, ImageFont

SIZE = (1080, 2400)
WORDS = ["Network", "Battery", "Storage", "Display", "Sound", "Privacy", "Location", "Accounts", "System", "update"]


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1)
    return file.getvalue()


def draw_rows(image: Image.Image, ink: str, step: int) -> Image.Image:
    chance, pen = random.Random(1), ImageDraw.Draw(image)
    for top in range(200, SIZE[1] - 200, step):
        pen.ellipse((60, top, 170, top + 110), fill=tuple(chance.randbytes(3)))
        pen.text((220, top), " ".join(chance.sample(WORDS, 2)), fill=ink, font=ImageFont.load_default(52))
        pen.text((220, top + 66), ", ".join(chance.sample(WORDS, 4)), fill=ink, font=ImageFont.load_default(36))
    return image


def flat_screen() -> bytes:
    """A list of settings."""
    return png(draw_rows(Image.new("RGB", SIZE, "#f4f2f8"), "#202024", 180))


def photographic_screen() -> bytes:
    """Labels on a wallpaper with detail at every scale, down to the grain of single pixels."""
    chance, picture = random.Random(2), Image.new("RGB", SIZE, (128, 128, 128))
    for cell, strength in ((400, 140), (100, 60), (24, 28), (6, 12), (2, 5)):
        small = (SIZE[0] // cell + 1, SIZE[1] // cell + 1)
        noise = Image.frombytes("RGB", small, chance.randbytes(small[0] * small[1] * 3))
        layer = noise.point([value * strength // 255 for value in range(256)] * 3).resize(
            SIZE, Image.Resampling.BICUBIC
        )
        picture = ImageChops.add(picture, layer, offset=-strength // 2)
    return png(draw_rows(picture, "white", 540))


def log_text(size: int) -> bytes:
    """Lines as logcat prints them: a few hundred messages that repeat with other numbers."""
    chance = random.Random(3)
    messages = [
        f"{chance.randrange(500, 30000):5} {chance.randrange(500, 30000):5} {chance.choice('VDDIIWE')} "
        f"{chance.choice(WORDS)}{chance.choice(WORDS)}: {' '.join(chance.choices(WORDS, k=chance.randrange(3, 14))).lower()}"
        for _ in range(400)
    ]
    weights = [1 / rank for rank in range(1, len(messages) + 1)]
    lines, ms = [], 0
    for message in chance.choices(messages, weights, k=size // 80):
        ms += chance.randrange(8)
        lines.append(
            f"01-04 10:{ms // 60000 % 60:02}:{ms // 1000 % 60:02}.{ms % 1000:03} {message} id={chance.randrange(99)}\n"
        )
    return "".join(lines).encode()[:size]


def noise(size: int) -> bytes:
    return random.Random(4).randbytes(size)


def ui_tree(nodes: int) -> str:
    """A list of rows, each with an icon and two labels, as `uiautomator dump` writes it."""
    flags = "checkable checked focusable focused scrollable long-clickable password selected"
    usual = " ".join(f'{flag}="false"' for flag in flags.split())

    def node(kind: str, text: str, top: int, height: int, inside: str = "") -> str:
        return (
            f'<node index="0" text="{text}" resource-id="a.b:id/{kind.lower()}" class="android.widget.{kind}" '
            f'package="a.b" content-desc="" clickable="{str(kind == "LinearLayout").lower()}" enabled="true" {usual} '
            f'bounds="[0,{top}][1080,{top + height}]">{inside}</node>'
        )

    def list_row(number: int) -> str:
        top, texts = (
            number % 22 * 100,
            [("ImageView", ""), ("TextView", f"Row {number}"), ("TextView", WORDS[number % 10])],
        )
        return node("LinearLayout", "", top, 100, "".join(node(kind, text, top, 100) for kind, text in texts))

    rows = "".join(map(list_row, range(nodes // 4)))
    return f'<?xml version="1.0"?><hierarchy rotation="0">{node("ListView", "", 0, 2400, rows)}</hierarchy>'
