"""The spectral indices, each the normalised difference of two bands."""

INDICES = {
    "ndvi": ("nir", "red"),
    "gndvi": ("nir", "green"),
    "ndre": ("nir", "rededge071"),
    "ndwi": ("green", "nir"),
    "mndwi": ("green", "swir16"),
    "ndsi": ("green", "swir16"),
    "ndmi": ("nir", "swir16"),
    "ndbi": ("swir16", "nir"),
    "nbr": ("nir", "swir22"),
}
