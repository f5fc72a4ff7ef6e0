"""The made-up pictures that teach the bark finders, each with the mask of its bark."""

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from barkid.photos.alterations import recompress, relight
from barkid.photos.drawn import PATTERNS, draw_bark
from barkid.photos.scenes import Trunk, draw_foliage, part_of, with_background

SIZES = [(300, 400), (300, 400), (400, 300), (340, 340), (240, 426)]
SKIN = np.array([(236, 188, 160), (205, 150, 115), (150, 100, 70), (95, 62, 45)])


def make_picture(seed, bark_photos, scenes):
    random = np.random.default_rng(seed)
    size = SIZES[random.integers(len(SIZES))]
    kind = random.choice(["bark", "trunk", "none"], p=[0.3, 0.45, 0.25])
    picture, mask = background(random, size, scenes, kind == "none"), Image.new("L", size)
    bark = bark_texture(random, bark_photos)
    for trunk in trunks(random, kind):
        picture, own = with_background(bark, picture, trunk, random)
        mask.paste(255, mask=own)
    if kind == "trunk" and random.random() < 0.5:
        picture = rounded(picture, mask, random)
    if kind != "none" and random.random() < 0.3:
        random.choice([hold_a_hand, wrap_a_tape, nail_a_tag])(picture, mask, random)
    if random.random() < 0.12:
        picture, mask = (it.transpose(Image.Transpose.ROTATE_90) for it in (picture, mask))
    picture = relight(random.uniform(0.7, 1.25) * random.uniform(0.92, 1.08, 3))(picture)
    if random.random() < 0.04:
        picture = picture.convert("L").convert("RGB")
    return recompress(int(random.integers(55, 96)))(picture).convert("RGB"), mask


def trunks(random, kind):
    scale = float(np.exp(random.uniform(np.log(0.4), np.log(1.8))))
    if kind != "trunk":
        return [Trunk(3, scale=max(scale, random.uniform(0.8, 1.6)))] * (kind == "bark")
    width, centre = random.uniform(0.2, 0.9), random.uniform(0.3, 0.7)
    lean = random.normal(0, 0.2)
    fork = Trunk(width * 0.6, centre + 0.2, lean + 0.5, scale)
    return [Trunk(width, centre, lean, scale), *([fork] if random.random() < 0.15 else [])]


def bark_texture(random, photos):
    """Other forests have greener, paler, redder and smoother bark than BarkVN-50's."""
    if random.random() < 0.08:  # The demo's, which must be found too.
        return draw_bark(random.choice(list(PATTERNS)), 1000 + int(random.integers(999)), 0)
    photo = Image.open(photos[random.integers(len(photos))]).convert("RGB").resize((300, 400))
    bark = photo.crop((65, 30, 235, 370))  # Many have background at their sides.
    if random.random() < 0.5:
        bark = ImageEnhance.Color(bark).enhance(random.uniform(0.3, 2.2))
        bark = ImageEnhance.Contrast(bark).enhance(random.uniform(0.45, 1.5))
        tints = [(1, 1, 1), (0.95, 1.05, 0.65), (1.15, 0.95, 0.7), (1.4, 1.4, 1.4), (1, 0.95, 1.05)]
        bark = relight(tints[random.integers(len(tints))])(bark)
    if random.random() < 0.12:
        bark = bark.filter(ImageFilter.GaussianBlur(random.uniform(0.6, 2.2)))
    return bark


def background(random, size, scenes, is_alone):
    choice = random.random()
    if choice < (0.4 if is_alone else 0.15):
        return draw_clutter(random, size, scenes)
    scene = draw_foliage(random) if choice > 0.93 else scenes[random.integers(len(scenes))]
    if random.random() < 0.35:  # Close up, and mostly low down: grass, litter and paving.
        share = random.uniform(0.15, 0.4)
        left, top = random.uniform(0, 1 - share), (1 - share) * random.random() ** 0.4
        box = np.array([left, top, left + share, top + share]) * (scene.size * 2)
        scene = scene.crop(tuple(box))
    if random.random() < 0.3:  # Another season, or a town.
        scene = Image.merge("RGB", [scene.split()[it] for it in random.permutation(3)])
        scene = ImageEnhance.Color(scene).enhance(random.uniform(0.2, 1.3))
    return part_of(ImageOps.mirror(scene) if random.random() < 0.5 else scene, size, random)


def any_colour(random):
    grey = random.uniform(15, 245)
    return tuple(np.clip(grey + random.normal(0, random.choice([8, 50]), 3), 0, 255).astype(int))


def draw_clutter(random, size, scenes):
    """Things that people make: flat shapes, stripes, tiles and writing, under uneven light."""
    image = Image.new("RGB", size, any_colour(random))
    draw = ImageDraw.Draw(image)
    for _ in range(random.choice([0, 3, 12, 60])):
        centre, reach = random.uniform(0, size), np.exp(random.uniform(2, 5, 2))
        box, colour, step = (
            [*(centre - reach), *(centre + reach)],
            any_colour(random),
            random.integers(6, 40),
        )
        match random.integers(6):
            case 0:
                draw.ellipse(box, colour)
            case 1:
                draw.polygon([tuple(centre + random.normal(0, reach)) for _ in range(5)], colour)
            case 2:
                for at in np.arange(box[1], box[3], step):
                    draw.line([box[0], at, box[2], at], colour, int(step // 5))
                for at in np.arange(box[0], box[2], 2 * step):
                    draw.line([at, box[1], at, box[3]], colour, int(step // 8))
            case 3:
                draw.text(
                    tuple(centre), str(random.integers(10**6)), colour, ImageFont.load_default(step)
                )
            case _:
                draw.rectangle(box, colour)
    light = part_of(scenes[random.integers(len(scenes))], size, random)
    light = light.filter(ImageFilter.GaussianBlur(int(random.choice([2, 10, 30]))))
    image = Image.blend(image, light, random.uniform(0, 0.4)).rotate(random.normal(0, 5))
    grain = random.normal(0, random.uniform(0, 5), (size[1], size[0], 1))
    return Image.fromarray(
        (np.asarray(image.filter(ImageFilter.SMOOTH)) + grain).clip(0, 255).astype(np.uint8)
    )


def rounded(picture, mask, random):
    """A trunk darkens towards its edges."""
    depth = np.asarray(mask.filter(ImageFilter.GaussianBlur(random.uniform(6, 25)))) / 255
    shade = 1 - random.uniform(0.3, 1.1) * (1 - depth) * np.asarray(mask) / 255
    return Image.fromarray((np.asarray(picture) * shade[..., None].clip(0, 1)).astype(np.uint8))


def cover(picture, mask, outline, colour, random):
    shaded = np.asarray(outline.filter(ImageFilter.GaussianBlur(5)))[..., None] / 255
    grain = random.normal(0, 3, (picture.height, picture.width, 1))
    thing = (np.array(colour) * (0.45 + 0.55 * shaded) + grain).clip(0, 255).astype(np.uint8)
    picture.paste(Image.fromarray(thing), mask=outline.filter(ImageFilter.SMOOTH))
    mask.paste(0, mask=outline)


def hold_a_hand(picture, mask, random):
    outline, reach = Image.new("L", picture.size), random.uniform(25, 60)
    draw, palm = ImageDraw.Draw(outline), random.uniform(0.2, 0.8, 2) * picture.size
    draw.circle(tuple(palm), reach, 255)
    heading = random.uniform(0, 2 * np.pi)
    limbs = [(turn, 2.1, 0.4) for turn in (-1.1, -0.45, -0.15, 0.15, 0.45)] + [(np.pi, 9, 1.3)]
    for turn, length, thickness in limbs:
        tip = palm + length * reach * np.array([np.cos(heading + turn), np.sin(heading + turn)])
        draw.line([*palm, *tip], 255, round(thickness * reach))
        draw.circle(tuple(tip), thickness * reach / 2, 255)
    cover(picture, mask, outline, SKIN[random.integers(len(SKIN))], random)


def wrap_a_tape(picture, mask, random):
    outline, thickness = Image.new("L", picture.size), int(random.integers(12, 40))
    ends = random.uniform(0.2, 0.8) * picture.height + random.normal(0, 12, 2)
    ImageDraw.Draw(outline).line([0, ends[0], picture.width, ends[1]], 255, thickness)
    colours = [(250, 220, 40), (250, 250, 245), (250, 90, 30), (240, 60, 140)]
    cover(picture, mask, outline, colours[random.integers(len(colours))], random)
    for at in np.linspace(0, 1, random.choice([0, 30])):
        place = np.array([at * picture.width, np.interp(at, [0, 1], ends)])
        ImageDraw.Draw(picture).line([*place, *(place - [0, thickness / 2.5])], (20, 20, 20))


def nail_a_tag(picture, mask, random):
    outline, reach = Image.new("L", picture.size), random.uniform(20, 65, 2)
    centre = random.uniform(0.25, 0.75, 2) * picture.size
    box = [*(centre - reach), *(centre + reach)]
    ImageDraw.Draw(outline).rounded_rectangle(box, random.choice([2, 60]), 255)
    cover(picture, mask, outline, any_colour(random), random)
    font = ImageFont.load_default(min(reach) * 0.8)
    ImageDraw.Draw(picture).text(
        tuple(centre), str(random.integers(999)), any_colour(random), font, "mm"
    )
