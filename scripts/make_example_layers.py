"""Make the example valley's synthetic buildings, roads and people. Run: python scripts/make_example_layers.py"""

import json

import numpy as np
import rasterio
import shapely
from make_examples import ASSETS, COVERS, FINE, PIXEL_M, SIDE, VALLEY, X, Y, noise, valley
from rasterio.features import shapes
from rasterio.transform import Affine
from rasterio.warp import transform_geom
from scipy import ndimage

# Places are in fractions of the image, east and south of its top left, as in make_examples.py.
TOWN_X, TOWN_Y, TOWN_RADIUS, TOWN_SEED, TOWN_ANGLE = 0.79, 0.24, 0.13, 30, 0.35
WIDTH_M, CELL_M = SIDE * PIXEL_M, 80
ON_MAP = Affine(WIDTH_M, 0, VALLEY.east, 0, -WIDTH_M, VALLEY.north)
UNTURNED = np.array([[np.cos(TOWN_ANGLE), np.sin(TOWN_ANGLE)], [-np.sin(TOWN_ANGLE), np.cos(TOWN_ANGLE)]])
Feature = tuple[shapely.Geometry, dict[str, str]]


def roads(town: np.ndarray) -> list[Feature]:
    """The two highways and the town's streets, where they are painted."""
    run = np.linspace(0, 1, 60)
    east = np.column_stack([run, TOWN_Y + 0.3 * (run - TOWN_X) + 0.015 * np.sin(9 * (run - TOWN_X))])
    south = np.column_stack([TOWN_X - 0.2 * (run - TOWN_Y) + 0.02 * np.sin(6 * (run - TOWN_Y)), run])
    found = [
        (shapely.clip_by_rect(shapely.LineString(points), 0, 0, 1, 1), {"name": name, "type": "highway"})
        for name, points in (("Bridge Road", east), ("Valley Road", south))
    ]
    outlines = shapes(town.astype("uint8"), town, transform=Affine.scale(1 / FINE))
    limits = shapely.union_all([shapely.geometry.shape(outline) for outline, _ in outlines])
    lines = [[(at, -1), (at, 2)] for at in np.arange(1.1, 2 * FINE, 24) / FINE]
    lines += [[(-1, at), (2, at)] for at in np.arange(1.1 - 17 * 30, FINE, 17) / FINE]
    streets = shapely.get_parts(shapely.intersection(shapely.linestrings(np.array(lines) @ UNTURNED), limits))
    kept = shapely.simplify(streets[shapely.length(streets) * WIDTH_M > 60], 1e-6)
    return found + [(street, {"name": f"Street {at}", "type": "street"}) for at, street in enumerate(kept, 1)]


def buildings(land: np.ndarray, town: np.ndarray, highways: list[shapely.Geometry]) -> list[Feature]:
    """On the town's painted roofs, and farmhouses, too small to be painted, along the highways."""
    random = np.random.default_rng(70)
    lots = (np.stack(np.meshgrid(np.arange(270), np.arange(-100, 190)), axis=-1).reshape(-1, 2) + 0.5) / 190 @ UNTURNED
    lots = lots[((lots > 0) & (lots < 1)).all(axis=1)]
    columns, rows = (lots * FINE).astype(int).T
    roofs = lots[town[rows, columns] & (land[rows, columns, 5] > -5) & (random.random(len(lots)) < 0.6)]
    beside = [shapely.offset_curve(road, side * 28 / WIDTH_M) for road in highways for side in (-1, 1)]
    farms = shapely.get_coordinates([road.interpolate(np.arange(0.01, 1, 0.012), normalized=True) for road in beside])
    farms = farms[((farms > 0.01) & (farms < 0.99)).all(axis=1)]
    columns, rows = (farms * FINE).astype(int).T
    dry = ~ndimage.binary_dilation(land[..., 3] < 2 * COVERS["river"][3], iterations=8) & ~town
    farms = farms[dry[rows, columns] & (random.random(len(farms)) < 0.5)]
    uses = random.choice(["house", "shop", "school"], len(roofs), p=[0.9, 0.095, 0.005]).tolist() + ["farm"] * len(
        farms
    )
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / WIDTH_M
    return [
        (shapely.Polygon(centre + corners * random.uniform(4.5, 8, 2) @ UNTURNED), {"type": use})
        for centre, use in zip(np.concatenate([roofs, farms]), uses, strict=True)
    ]


def write_features(name: str, features: list[Feature]) -> None:
    listed = []
    for shape, properties in features:
        placed = shapely.orient_polygons(shapely.affinity.affine_transform(shape, ON_MAP.to_shapely()))
        geometry = transform_geom(VALLEY.crs, "EPSG:4326", placed.__geo_interface__, precision=6)
        listed.append({"type": "Feature", "properties": properties, "geometry": geometry})
    text = json.dumps({"type": "FeatureCollection", "features": listed}, separators=(",", ":"))
    (ASSETS / name).write_text(text + "\n")
    print(f"{name}: {len(features)} features, {len(text) / 1000:.0f} kB")


def write_population(name: str, homes: list[shapely.Geometry]) -> None:
    x, y = shapely.get_coordinates(shapely.centroid(homes)).T
    residents, side = np.random.default_rng(71).integers(1, 7, len(homes)), WIDTH_M // CELL_M
    people = np.histogram2d(y, x, side, [(0, 1), (0, 1)], weights=residents)[0]
    with rasterio.open(
        ASSETS / name, "w", driver="GTiff", width=side, height=side, count=1, dtype="float32",
        crs=VALLEY.crs, transform=ON_MAP @ Affine.scale(1 / side), compress="deflate",
    ) as file:  # fmt: skip
        file.write(people.astype("float32"), 1)
        file.descriptions, file.units = ["population"], ["people"]
        file.update_tags(SYNTHETIC="yes")
    print(f"{name}: {people.sum():.0f} people")


def main() -> None:
    town = np.hypot(X - TOWN_X, Y - TOWN_Y) / TOWN_RADIUS + 0.24 * noise(TOWN_SEED, 44) < 1
    lines = roads(town)
    footprints = buildings(valley(0), town, [line for line, tags in lines if tags["type"] == "highway"])
    write_features("roads.geojson", lines)
    write_features("buildings.geojson", footprints)
    write_population("population.tif", [shape for shape, tags in footprints if tags["type"] in ("house", "farm")])


if __name__ == "__main__":
    main()
