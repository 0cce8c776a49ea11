"""What the makers of the known legends call those of their classes that are narrower than a cover."""

from collections.abc import Mapping

# A group comes before its members, so that a code's last name is its own.
MAKERS_NAMES: Mapping[str, Mapping[str, tuple[int, ...]]] = {
    "worldcover": {"mangroves": (95,), "moss and lichen": (100,)},
    "esri": {"rangeland": (11,)},
    "corine": {
        "continuous urban fabric": (111,), "discontinuous urban fabric": (112,),
        "industrial or commercial units": (121,), "road and rail networks and associated land": (122,),
        "port areas": (123,), "airports": (124,), "mineral extraction sites": (131,), "dump sites": (132,),
        "construction sites": (133,), "green urban areas": (141,), "sport and leisure facilities": (142,),
        "non-irrigated arable land": (211,), "permanently irrigated land": (212,), "rice fields": (213,),
        "vineyards": (221,), "fruit trees and berry plantations": (222,), "olive groves": (223,), "pastures": (231,),
        "annual crops associated with permanent crops": (241,), "complex cultivation patterns": (242,),
        "land principally occupied by agriculture, with significant areas of natural vegetation": (243,),
        "agro-forestry areas": (244,), "broad-leaved forest": (311,), "coniferous forest": (312,),
        "mixed forest": (313,), "natural grasslands": (321,), "moors and heathland": (322,),
        "sclerophyllous vegetation": (323,), "transitional woodland-shrub": (324,), "beaches, dunes, sands": (331,),
        "bare rocks": (332,), "sparsely vegetated areas": (333,), "burnt areas": (334,), "inland marshes": (411,),
        "peat bogs": (412,), "salt marshes": (421,), "salines": (422,), "intertidal flats": (423,),
        "water courses": (511,),
        "inland water bodies": (512,),  # its "water bodies", which would mean all the water
        "coastal lagoons": (521,), "estuaries": (522,), "sea and ocean": (523,),
    },
    "nlcd": {
        "developed, open space": (21,), "developed, low intensity": (22,), "developed, medium intensity": (23,),
        "developed, high intensity": (24,), "deciduous forest": (41,), "evergreen forest": (42,),
        "mixed forest": (43,), "dwarf scrub": (51,), "shrub/scrub": (52,), "grassland/herbaceous": (71,),
        "sedge/herbaceous": (72,), "lichens": (73,), "moss": (74,), "pasture/hay": (81,), "woody wetlands": (90,),
        "emergent herbaceous wetlands": (95,),
    },
    "mapbiomas": {
        "temporary crop": (19, 20, 39, 40, 41, 62), "perennial crop": (35, 36, 46, 47, 48),
        "forest formation": (3,), "savanna formation": (4,), "mangrove": (5,), "floodable forest": (6,),
        "forest plantation": (9,), "pasture": (15,), "sugar cane": (20,), "mosaic of uses": (21,),
        "beach, dune and sand spot": (23,), "other non vegetated areas": (25,), "rocky outcrop": (29,),
        "mining": (30,), "aquaculture": (31,), "hypersaline tidal flat": (32,), "river, lake and ocean": (33,),
        "palm oil": (35,), "soybean": (39,), "rice": (40,), "other temporary crops": (41,), "coffee": (46,),
        "citrus": (47,), "other perennial crops": (48,), "wooded sandbank vegetation": (49,),
        "herbaceous sandbank vegetation": (50,), "cotton": (62,), "photovoltaic power plant": (75,),
    },
    "jrc-yearly": {"seasonal water": (2,)},
    "jrc-transitions": {
        "new permanent water": (2,), "lost permanent water": (3,), "new seasonal water": (5,),
        "lost seasonal water": (6,), "seasonal to permanent water": (7,), "permanent to seasonal water": (8,),
        "ephemeral permanent water": (9,), "ephemeral seasonal water": (10,),
    },
}  # fmt: skip
