"""Valid files that imgconv does not read, told apart so that a refusal can name them and the way out."""

import re

from imgconv.core.errors import FileError

_EXPORT = "Export it as PNG or TIFF first."
_KINDS = (
    (rb".{128}DICM", "a DICOM file", "Convert it first, for example with dcmj2pnm or pydicom."),
    (rb"\x76\x2f\x31\x01", "an OpenEXR picture", "Convert it to float TIFF or PFM first."),
    (rb"#\?(RADIANCE|RGBE)", "a Radiance HDR picture", "Convert it to float TIFF or PFM first."),
    (rb"8BPS\0\x01.{16}\0\x10", "a 16-bit PSD (Photoshop) file", _EXPORT),
    (rb"8BPS\0\x01.{16}\0\x20", "a 32-bit PSD (Photoshop) file", _EXPORT),
    (rb"8BPS\0\x02", "a PSB (large Photoshop) file", _EXPORT),
    (rb"gimp xcf ", "an XCF (GIMP) file", _EXPORT),
    (rb"\s*%PDF-", "a PDF document", "Render its pages first, for example with pdftoppm."),
    (rb"%!PS|\xc5\xd0\xd3\xc6", "a PostScript or EPS drawing", _EXPORT),
    (rb"(\xef\xbb\xbf)?\s*(?=<).*?<svg[\s>]", "an SVG drawing", "Render it first, for example with rsvg-convert."),
    (rb"II\xbc\x01", "a JPEG XR picture", _EXPORT),
    (rb"\x89HDF\r\n|CDF[\x01\x02\x05]", "an HDF5 or NetCDF file", "Save the array that you want as .npy."),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB data file", "Save the matrix that you want as CSV."),
    (rb".{344}n[+i]1\0", "a NIfTI volume", "Save it as a TIFF stack or as .npy."),
    (rb".{208}MAP ", "an MRC volume", "Save it as a TIFF stack or as .npy."),
    (rb"ZISRAWFILE|\xda\xce\xbe\x0a", "a CZI or ND2 microscope file", "Convert it to OME-TIFF with Bio-Formats."),
    (rb"PK\x03\x04", "a ZIP archive, such as .npz or .xlsx", "Unpack it, or save the numbers as .npy or CSV."),
    (rb"\x1f\x8b", "a gzip archive", "Unpack it first."),
    (
        rb"....(ftyp|moov)|\x1a\x45\xdf\xa3|RIFF....AVI ",
        "a video",
        "Pipe its frames in with: ffmpeg -i VIDEO -f image2pipe -c:v ppm -",
    ),
)


def refuse_if_known(head: bytes) -> None:
    if re.match(rb"\x08[\x03-\x1f]\x12[\x01-\x28][A-Za-z]", head):  # a version, and the name of the exporter
        raise FileError("it is an ONNX model, and no picture. Name it FILE.onnx, and give it as the steps of run.")
    for magic, name, advice in _KINDS:
        if re.match(magic, head, re.DOTALL):
            raise FileError(f"it is {name}, which imgconv does not read. {advice}")
