# Stand-ins that training swaps into the corpus's rows. A word is only swapped for one in the same list or form.
version: 1

covers:
  water:
    mass: [water, open water, surface water, standing water, water cover, inland water, fresh water, water surface, lake surface]
    plural: [lakes, ponds, water bodies, waterbodies, bodies of water, reservoirs, lagoons, pools of water, rivers, dams, lochs, waters]
    one: [lake, pond, water body, waterbody, body of water, reservoir, lagoon, river, loch]
  forest:
    mass: [forest, woodland, tree cover, forest cover, canopy, tree canopy, forestland, forest land, wooded land, forested land, timber, timberland, woods, jungle, rainforest, wood]
    plural: [forests, woods, woodlands, woodlots, copses, groves, tree stands, treed areas, wooded areas, forested areas]
    one: [woodlot, copse, grove, stand of trees]
  cropland:
    mass: [cropland, farmland, crop land, farm land, arable land, arable, agricultural land, agriculture, cultivated land, cultivation, farming land, crop, crop cover, grassland, tillage]
    plural: [fields, crops, croplands, farmlands, crop fields, farm fields, farms, cultivated areas, agricultural areas]
  vegetation:
    mass: [vegetation, green cover, greenery, plant cover, vegetation cover, vegetated land, green space, veg, plant life]
    plural: [plants, green areas, vegetated areas]
  bare:
    mass: [bare ground, bare soil, bare earth, bare land, exposed soil, exposed ground, exposed earth, barren land, barren ground, dirt, naked soil, bare dirt, bare surface, soil]
    plural: [bare areas, barren areas, bare spots, bare soils]
  built:
    mass: [built-up land, built-up area, urban land, urban area, built land, developed land, settlement, impervious surface, housing]
    plural: [towns, settlements, villages, built-up areas, urban areas]
    one: [town, village, city]
# How often each is drawn.
weights: {water: 4, forest: 4, cropland: 4, bare: 4, vegetation: 2, built: 1}

changes:
  - lost: [lost, removed, destroyed, cleared, wiped out, eliminated, erased, stripped, taken out, razed]
    gained: [gained, added, created, formed, established, newly formed]
    kept: [kept, retained, preserved, maintained, spared, left intact]
  - lost: [disappeared, vanished, gone, died off, gone missing]
    gained: [appeared, emerged, shown up, sprung up, popped up, turned up, come up]
    kept: [survived, remained, persisted, stayed, endured, lasted, held on]
  - lost: [loss, losses, removal, decline, reduction, disappearance, destruction]
    gained: [gain, gains, expansion, growth, increase, addition]

# The catalogue's own names are drawn too.
indices: [NDVI, NDVI, NDVI, NDVI, NDVI, NDVI, vegetation index, normalized difference vegetation index, NDWI, NDWI, water index, NDMI, NDMI, moisture index, NDBI, built-up index, NBR, burn ratio, NDSI, snow index, MNDWI, NDRE, red-edge index, GNDVI, EVI, EVI, EVI2, SAVI, MSI, enhanced vegetation index, moisture stress index, NIR, NIR reflectance, near-infrared reflectance, red reflectance, red band, green band, blue reflectance, green reflectance, SWIR1, SWIR2 reflectance, VV backscatter, VH]
statistics:
  mean: [mean, average, avg]
  median: [median]
  min: [minimum, min]
  max: [maximum, max]
  std: [std, sd, stdev, std dev]
  percentile: [90th percentile, 10th percentile, 95th percentile, 5th percentile, 75th percentile, 25th percentile, 80th percentile, upper quartile, lower quartile, p90, p10]
syllables: [bar, cal, dor, fen, gri, hal, kel, lom, mar, nor, pel, ras, sil, tor, ver, wal, an, el, in, or, ur]
adjective_endings: [ed, al, ic, ous, ish, ary, ine, ated, y]

answer_units: [hectares, hectares, hectares, ha, acres, acres, square kilometres, square kilometers, sq km, km2, sq. km, square km, square metres, square meters, m2, sq m, metres squared, square miles, sq mi, mi2, sq miles, sqkm, sqm]
size_units: [ha, ha, hectares, hectares, hectare, acres, acre, ac, m2, sq m, square metres, square meters, km2, sq km, square kilometres, square feet, sq mi]
distance_units: [m, m, m, metres, meters, km, kilometres, kilometers, miles, mile, feet, ft, yards, yd]
spelled_numbers: [one, two, three, four, five, six, ten, twelve, fifteen, twenty, twenty-five, fifty, a hundred, two hundred, five hundred, one and a half, two and a half, half a, a quarter of a, three quarters of a, a dozen]

parts:
  - [north, south, east, west, north-east, northeast, north east, north-west, northwest, south-east, southeast, south west, south-west, southwest, NE, NW, SE, SW]
  - [northern half, southern half, eastern half, western half, north half, south half, east half, west half, top half, bottom half, upper half, lower half, left half, right half, left side, right side, right-hand side, left-hand half, northern part, southern part, east side, west side, north-east quarter, northwest quadrant, south-east quadrant, south-western quarter, NE quadrant, SW quarter, top left corner, top-right quarter, bottom left quadrant, lower right quarter, upper-left quadrant]

# Place names are made of these, as well as taken from the corpus.
place_starts: [Ash, Aspen, Beech, Elm, Fern, Hazel, Holly, Juniper, Larch, Linden, Maple, Oak, Pine, Rowan, Spruce, Sycamore, Willow, Heron, Otter, Badger, Falcon, Granite, Amber, Mill, Stone, Long, High, Kings, Green, Red, Silver, Bell, Fox, Moss, Clay, San Remo, Santa Rosa, Kisumu, Tana, Mbeya, Sylhet, Oria, Lugo, Varna, Pokhara, Iquitos]
place_ends: ["", "", "", "", " Ridge", " Creek", " Vale", " Flats", " Farm", " Park", " Heath", " Moor", " Dell", " Bottom", " End", " Hill", " Bend", " Glen", ford, ton, by, dale, wick, mere]

# Conditions that can end a plain row, by the label that the row must not have already.
endings:
  part: ["in the [north|part]", "in the [top half|part]", "across the [southern half|part]", ", [western half|part] only", "outside the [east|part not]"]
  zone: ["in [Ely|zone]", "within [Ely|zone]", "inside the [Ely|zone] zone", "for [Ely|zone]", "in [Ely|zone] and [Ross|zone]", "outside [Ely|zone not]", "inside the [zones|zones]"]
  over: ["in patches over [2 ha|over]", ", counting only patches smaller than [3 ha|under]", ", ignoring anything below [1 ha|over]", "in blocks of at least [5 ha|over]", ", leaving out patches larger than [9 ha|under]"]
  within: ["within [200 m|within] of [water|ground near]", "more than [1 km|outside] from any [forest|ground near]", "less than [50 m|within] from the [largest|largest near] [lake|ground near]", "no further than [300 m|within] from [cropland|ground near]", "at least [100 m|outside] away from [water|ground near]"]
  each: ["[per zone|each]", "[by district|each]", "in [each zone|each]", "for [each parish|each]", ", [zone by zone|each]"]
  date: ["in [2023|date]", "in [June|date]", "in the [2024|date] image", "in [May 2022|date]", "in the [later|later] image", "in the [first|first] image"]
  unread: ["[next to the road|unread]", "[along the coast|unread]", "[in the middle|unread]", "[in the valley|unread]", "[above the tree line|unread]", "[at the edges|unread]", "[on sandy soil|unread]", "[upstream of the bridge|unread]", "[beside the railway|unread]", "[in the uplands|unread]", "[in the top third|unread]"]
