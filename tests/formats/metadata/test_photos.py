"""What cameras, phones and editors add to a photo: each thing is carried, corrected or named."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from harness import SAMPLES, by_exiftool, by_pillow, convert, program
from numpy.testing import assert_array_equal
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import imgconv

PHOTO = Image.open(SAMPLES / "photo.jpg").crop((200, 100, 296, 164))
SECRET = b"the unblurred face"
CREDIT = "Café Zürich"


def encoded(format="jpeg", picture=PHOTO, **options):
    picture.save(out := io.BytesIO(), format, **options)
    return out.getvalue()


def packet(description):
    rdf = b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">%b</rdf:RDF>' % description
    return b'<x:xmpmeta xmlns:x="adobe:ns:meta/">%b</x:xmpmeta>' % rdf


def png_with(kind, content):
    data, body = encoded("png"), kind + content
    return data[:33] + struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body)) + data[33:]


@pytest.fixture
def credited(here):
    PHOTO.save("in.jpg")
    tags = [f"-{tag}={CREDIT}" for tag in ("EXIF:Artist", "EXIF:LensModel", "IPTC:Credit")]
    program("exiftool", "-charset", "iptc=utf8", *tags, "-EXIF:Orientation#=6", "in.jpg")


@pytest.mark.parametrize("middle", ["tif", "avif", "webp", "png", "jxl"])
def test_text_stays_the_same_bytes(credited, middle):
    convert("in.jpg", f"middle.{middle}")
    convert(f"middle.{middle}", "out.jpg")
    for name in (f"middle.{middle}", "out.jpg"):
        tags = by_exiftool(name)
        assert (tags["EXIF:Artist"], tags["EXIF:LensModel"], tags.get("EXIF:Orientation", 1)) == (CREDIT, CREDIT, 1)
        assert middle not in ("tif", "png") or tags["IPTC:Credit"] == CREDIT


def test_text_of_a_turned_avif_stays(here):
    exif = Image.Exif()
    exif.update({0x112: 6, 0x13B: "Cafe__Zurich_"})
    Path("in.avif").write_bytes(encoded("avif", exif=exif).replace(b"Cafe__Zurich_", CREDIT.encode()))
    convert("in.avif", "out.jpg")
    assert (by_exiftool("out.jpg")["EXIF:Artist"], Image.open("out.jpg").size) == (CREDIT, (64, 96))


def test_credits_go_through_a_pipe(credited, cli):
    first = cli("apply", "blur", "in.jpg", "-o", "-")
    assert (first.errors, cli("pool", "-o", "out.jpg", stdin=first.output).errors) == ("", "")
    assert by_exiftool("out.jpg")["IPTC:Credit"] == CREDIT


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "jxl", "tif"])
def test_maker_notes_stay_valid_or_are_named(here, suffix):
    def directory(*entries):
        return struct.pack("<H", len(entries)) + b"".join(struct.pack("<HHII", *each) for each in entries) + bytes(4)

    # Canon's note is a directory whose text lies at an offset from the start of the whole block.
    block = b"II*\0\x08\0\0\0" + directory((0x10F, 2, 6, 38), (0x8769, 4, 1, 44)) + b"Canon\0"
    block += directory((0x927C, 7, 28, 62)) + directory((7, 2, 10, 80)) + b"Version 7\0"
    PHOTO.save("in.jpg", exif=b"Exif\0\0" + block, dpi=(300, 300))
    notes = " ".join(convert("in.jpg", f"out.{suffix}", "pool"))
    version = by_exiftool(f"out.{suffix}").get("MakerNotes:CanonFirmwareVersion")
    assert (version, "maker notes" in notes) == ((None, True) if suffix == "tif" else ("Version 7", False))


def test_a_motion_photo_loses_its_video_and_the_pointers_to_it(here):
    description = (
        b'<rdf:Description xmlns:C="http://ns.google.com/photos/1.0/camera/" C:MotionPhoto="1" C:MicroVideoOffset="30" '
        b'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:format="image/jpeg"/>'
    )
    Path("in.jpg").write_bytes(encoded(xmp=packet(description)) + b"\0\0\0\x18ftypmp42" + SECRET)
    assert "video" in convert("in.jpg", "out.jpg", "apply blur")[0]
    assert [tag for tag in by_exiftool("out.jpg") if tag.startswith("XMP")] == ["XMP:Format"]
    assert SECRET not in Path("out.jpg").read_bytes()


def test_an_ultra_hdr_photo_loses_its_gain_map_and_the_pointers_to_it(here):
    description = (
        b'<rdf:Description xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/" hdrgm:Version="1.0" '
        b'xmlns:Container="http://ns.google.com/photos/1.0/container/" '
        b'xmlns:Item="http://ns.google.com/photos/1.0/container/item/"><Container:Directory><rdf:Seq><rdf:li>'
        b'<Container:Item Item:Semantic="GainMap"/></rdf:li></rdf:Seq></Container:Directory></rdf:Description>'
    )
    Path("in.jpg").write_bytes(encoded("mpo", xmp=packet(description), save_all=True, append_images=[PHOTO]))
    assert "gain map" in convert("in.jpg", "out.jpg", "apply blur")[0]
    assert not [tag for tag in by_exiftool("out.jpg") if tag.startswith(("XMP", "MPF"))]
    assert Path("out.jpg").read_bytes().count(b"\xff\xd8\xff") == 1


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_extended_xmp_is_kept_but_for_a_depth_map(here, suffix):
    PHOTO.save("in.jpg")
    Path("text").write_text(text := "a long story " * 12_000 + "ends")
    Path("depth").write_bytes(SECRET * 5000)
    program("exiftool", "-XMP:Description<=text", "-XMP:Title=Cup", "-XMP-GDepth:DepthImage<=depth", "in.jpg")
    assert "depth map" in convert("in.jpg", f"out.{suffix}")[0]
    tags = by_exiftool(f"out.{suffix}")
    assert (tags["XMP:Description"], tags["XMP:Title"], "XMP:DepthImage" in tags) == (text, "Cup", False)


def wide_gamut_profile():
    """Return sRGB's profile with the primaries of Display P3."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {b"rXYZ": (0.5151, 0.2412, -0.001), b"gXYZ": (0.292, 0.6922, 0.0419), b"bXYZ": (0.1571, 0.0666, 0.7841)}
    for tag, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(each * 65536) for each in xyz))
    return bytes(profile)


@pytest.mark.parametrize("description", ["profile", "cICP"])
def test_stripping_a_wide_gamut_picture_keeps_its_look(here, description):
    profile = wide_gamut_profile()
    data = encoded("png", icc_profile=profile) if description == "profile" else png_with(b"cICP", bytes((12, 13, 0, 1)))
    assert convert(data, "out.png", strip=True) == []
    expected = np.asarray(ImageCms.profileToProfile(PHOTO, io.BytesIO(profile), ImageCms.createProfile("sRGB")), int)
    assert np.abs(by_pillow("out.png") - expected).mean() < 0.3 and np.abs(expected - PHOTO).mean() > 3
    assert not Image.open("out.png").info and b"cICP" not in Path("out.png").read_bytes()
    convert(data, "out.jpg", strip=True, quality=100)
    assert np.abs(by_pillow("out.jpg") - expected).mean() < 1
    convert(data, "out.tif", strip=True, depth=16)
    assert np.abs(tifffile.imread("out.tif") / 257 - expected).mean() < 0.5


@pytest.mark.parametrize("repeats", [None, 0, 1, 4])
def test_an_animation_plays_as_often_in_every_format(here, repeats):
    loop = {} if repeats is None else {"loop": repeats}
    PHOTO.save("in.gif", save_all=True, append_images=[ImageOps.invert(PHOTO)], duration=50, **loop)
    plays = {None: 1, 0: 0}.get(repeats, (repeats or 0) + 1)
    for suffix, tag in [("webp", "RIFF:AnimationLoopCount"), ("png", "PNG:AnimationPlays")]:
        convert("in.gif", f"out.{suffix}")
        assert by_exiftool(f"out.{suffix}")[tag] == plays
        convert(f"out.{suffix}", "back.gif")
        assert by_exiftool("back.gif").get("GIF:AnimationIterations") == repeats
    convert("in.gif", "out.jxl")
    program("djxl", "out.jxl", "decoded.png")
    assert by_exiftool("decoded.png")["PNG:AnimationPlays"] == plays
    assert ("loop count" in " ".join(convert("in.gif", "out.avif"))) == bool(plays)
    assert "timing of the frames" in convert("in.gif", "out.tif")[0]


def test_narrow_range_stays_so_in_png_and_is_widened_elsewhere(here):
    info = PngImagePlugin.PngInfo()
    info.add(b"cICP", bytes((1, 13, 0, 0)))
    Image.fromarray(np.array([[(16, 16, 16), (235, 235, 235)]], np.uint8)).save("in.png", pnginfo=info)
    convert("in.png", "out.png")
    convert("in.png", "out.tif")
    assert (by_exiftool("out.png")["PNG:VideoFullRangeFlag"], by_pillow("out.png")[0, :, 0].tolist()) == (0, [16, 235])
    assert by_pillow("out.tif")[0, :, 0].tolist() == [0, 255]


def test_a_tag_that_says_srgb_draws_no_note(here):
    assert convert(png_with(b"cICP", bytes((1, 13, 0, 1))), "out.jpg") == []


def with_something_unknown(format):
    if format == "png":
        return png_with(b"prVt", SECRET)
    if format == "tiff":
        tifffile.imwrite(out := io.BytesIO(), np.asarray(PHOTO), extratags=[(65001, "s", 0, SECRET)])
        return out.getvalue()
    if format == "jxl":
        imgconv.save(np.asarray(PHOTO), "plain.jxl")
        program("exiftool", "-m", "-XMP:Title=Cup", "plain.jxl")  # which puts it in a container
    data = Path("plain.jxl").read_bytes() if format == "jxl" else encoded(format)
    if format == "jpeg":
        return data[:2] + b"\xff\xe9" + struct.pack(">H", len(SECRET) + 7) + b"prVt\0" + SECRET + data[2:]
    if format == "webp":
        body = data[8:] + b"prVt" + struct.pack("<I", len(SECRET)) + SECRET
        return b"RIFF" + struct.pack("<I", len(body)) + body
    if format == "gif":
        return data[:-1] + b"\x21\xff\x0bprVtprVt1.0" + bytes([len(SECRET)]) + SECRET + b"\0;"
    return data + struct.pack(">I", len(SECRET) + 8) + b"prVt" + SECRET


@pytest.mark.parametrize("format", ["png", "tiff", "jpeg", "webp", "gif", "avif", "jpeg2000", "jxl"])
def test_what_is_unknown_is_named_and_left_out(here, format):
    for name in ("out." + format.replace("jpeg2000", "jp2"), "other.png"):
        notes = " ".join(convert(with_something_unknown(format), name, "apply blur"))
        assert ("65001" if format == "tiff" else "prVt") in notes
        assert SECRET not in Path(name).read_bytes()


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "bmp", "ppm"])
def test_data_after_the_end_is_named(here, format):
    assert "data after the picture's end" in " ".join(convert(encoded(format) + SECRET, "out.png"))


def test_an_unknown_exif_tag_is_carried_or_named(here):
    exif = Image.Exif()
    exif[65001] = "private"
    assert convert(encoded(exif=exif), "out.jpg") == [] and Image.open("out.jpg").getexif()[65001] == "private"
    assert "EXIF tag 65001" in convert(encoded(exif=exif), "out.tif")[0]


@pytest.mark.parametrize("trailer", [b"", b"\0\0\x01\x0aImage_UTC_Data1SEFT", b"\0\0\xff\x89\xff\xc0SEFT"])
def test_a_trailer_in_place_of_the_end_marker_is_no_error(trailer):
    whole = encoded()
    assert_array_equal(imgconv.load(whole[:-2] + trailer), by_pillow(whole))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_scan_that_is_cut_or_missing_is_still_an_error(progressive):
    whole = encoded(progressive=progressive)
    with pytest.raises(imgconv.ImgconvError, match="cut short"):
        imgconv.load(whole[: whole.rindex(b"\xff\xda") if progressive else -6])


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (b"tEXt", b"Raw profile type exif\0\nexif\n  8\n45786966\xff0000\n"),
        (b"zTXt", b"Raw profile type iptc\0\0not deflated"),
        (b"eXIf", b"II*\0\xff\xff\0\0"),
        (b"iCCP", b"name\0\0not deflated"),
        (b"pHYs", b"short"),
    ],
)
def test_bad_metadata_blocks_no_picture(here, kind, content):
    assert "damaged" in convert(png_with(kind, content), "out.png")[0]
    assert_array_equal(by_pillow("out.png"), PHOTO)


def test_a_damaged_tiff_tag_blocks_no_picture(here):
    tifffile.imwrite("in.tif", np.asarray(PHOTO), extratags=[(315, "s", 0, "an artist")])
    with open("in.tif", "r+b") as file, tifffile.TiffFile("in.tif") as tiff:
        file.seek(tiff.pages.first.tags[315].offset + 8)
        file.write(b"\x7f" * 4)
    assert "damaged TIFF tag 315 (Artist)" in convert("in.tif", "out.tif")[0]
    assert_array_equal(by_pillow("out.tif"), PHOTO)


@pytest.mark.parametrize("suffix", ["ppm", "pam"])
@pytest.mark.parametrize("lines", [10, 500, 5000, 30_000])
def test_a_long_comment_never_makes_a_file_that_cannot_be_read(here, suffix, lines):
    notes = " ".join(convert(encoded(comment=b"a\n" * lines), f"out.{suffix}"))
    assert_array_equal(imgconv.load(f"out.{suffix}"), by_pillow(encoded()))
    assert ("comment" in notes) != (b"# a\n" * lines in Path(f"out.{suffix}").read_bytes())
