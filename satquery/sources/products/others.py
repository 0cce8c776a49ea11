"""Sensors that are known by name only, and the extra files that any provider may add."""

from satquery.sources.products.provider import Provider, Sensor

PROVIDER = Provider(
    sensors=(
        Sensor("MODIS", "optical", r"modis|m[oyc]d\d\d[a-z][a-z0-9]", "modis"),
        Sensor("WorldView", "optical", r"worldview(-?[1-4])?|wv0[1-4]"),
        Sensor("TerraSAR-X", "sar", r"terrasar|t[sd]x1_sar"),
        Sensor("RADARSAT", "sar", r"radarsat|rs2_ok\d+|rcm[1-3]_ok\d+"),
        Sensor("PALSAR", "sar", r"palsar|alos2\d*|alpsrp\d+"),
        Sensor("ICEYE", "sar", r"iceye"),
        Sensor("Capella", "sar", r"capella"),
        Sensor("NISAR", "sar", r"nisar"),
    ),
    extras=r"mask|thumb(nail)?|preview|browse|quick-?look|logo",
)
