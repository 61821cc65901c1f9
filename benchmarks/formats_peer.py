"""What one would write in place of imgconv for scientific files. Each job imports only what it needs."""

import sys


def terrain(source, target):
    import rasterio
    from rasterio.enums import Resampling

    with rasterio.open(source) as dataset:
        height, width = dataset.height // 2, dataset.width // 2
        pooled = dataset.read(1, out_shape=(height, width), resampling=Resampling.average)
        place = {"height": height, "width": width, "transform": dataset.transform * rasterio.Affine.scale(2)}
        with rasterio.open(target, "w", **{**dataset.profile, **place}) as result:
            result.write(pooled, 1)


def sky(source, target):
    import cv2
    from astropy.io import fits

    pixels, header = fits.getdata(source, header=True)
    fits.writeto(target, cv2.GaussianBlur(pixels.astype("f4"), (0, 0), 2), header)


def stack(source, target):
    import cv2
    import tifffile

    planes = tifffile.imread(source)
    for plane in planes.reshape(-1, *planes.shape[-2:]):
        cv2.GaussianBlur(plane, (0, 0), 2, dst=plane)
    tifffile.imwrite(target, planes, imagej=True, metadata={"axes": "ZCYX"})


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
