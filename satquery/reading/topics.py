"""What a question about the tool is about."""

from satquery.labels import Topic
from satquery.reading.lexical import cue

_CUES: dict[Topic, str] = {
    "forecast": "forecast*, predict*, future",
    "heights": "videos?, lidar, point clouds?, 3d, heights?, depths?, elevations?, how (?:tall|deep|high), volumes?",
    "beyond": "age, how old, species, crop types?, yields?, owns, owner*, land prices?, people, population",
    "fetching": (
        "(?:download|fetch|(?<!in )order|buy|get|find)(?:s|ing)? (?:\\w+ ){0,2}(?:imagery|images|scenes|data), "
        "live, real[- ]time, tasking"
    ),
    "series": "time[- ]series, (?:three|many|several|multiple) (?:images|dates|scenes), more than two, trends?",
    "languages": "languages?, english, spanish, french, german, chinese, arabic, hindi, portuguese",
    "other_sensors": "thermal, temperatures?, hyperspectral, insar, interferom*",
    "formats": "formats?, file types?, of files?, (?:geo)?tiff?s?, pngs?, jpe?gs?, jp2, netcdf, zips?",
    "sizes": (
        "(?:how (?:big|large)|max(?:imum)? size|largest|biggest)(?=.+(?:file|image|upload|scene|tile)), "
        "(?:file|image|upload) (?:sizes?|limits?), (?:large|big|huge) (?:files?|images?), size limits?, "
        "(?:\\d+ ?)?[gm]b, (?:giga|mega)bytes?"
    ),
    "sensors": (
        "landsat, sentinel[- ]?2, sentinel(?![- ]?1), planet(?:scope)?, modis, maxar, worldview, pleiades, naip, "
        "drones?, uavs?, aerial, screenshots?, (?:which|what) (?:sensors?|satellites?), multispectral"
    ),
    "radar": "sar, radar, sentinel[- ]?1",
    "resolution": "resolutions?, pixel size, gsd",
    "places": (
        "countr(?:y|ies), continents?, anywhere, worldwide, global(?:ly)?, my (?:region|area|city|state), tropics, "
        "africa, asia, europe, america, australia, projections?, coordinate systems?"
    ),
    "exports": "export*, geojson, csv, qgis, arcgis, (?:save|download) (?:\\w+ ){0,2}(?:result|map|mask|report)s?",
    "zones": "zones?, zonal, boundar(?:y|ies), districts?, polygons?, shapefiles?, kml, aoi",
    "layers": "layers?, overlays?, (?:own|my) (?:data|points|roads|buildings), footprints?, dems?, population",
    "reference": "reference maps?, legends?, world ?cover, corine, nlcd, map ?biomas, dynamic world",
    "statistics": (
        "statistic*, stats, measures, measurements?, metrics?, averages?, medians?, percentiles?, histograms?, "
        "standard deviations?, ratios?, what (?:\\w+ ){1,4}(?:measure|calculate|compute)"
    ),
    "units": "units?, acres?, hectares?, square (?:miles|kilomet(?:re|er)s)",
    "indices": "ind(?:ex|exes|ices), [gm]?nd[vwsmbr][ie], nbr, evi, m?savi",
    "covers": "land[- ]?(?:cover|use), classes, covers, classif*, forests?, vegetation, crop(?:s|land), snow, urban",
    "fusion": "fus[ei]*, combin*, both sensors",
    "change": "chang*, compar*, before and after, deforest*, growth",
    "water": "flood*, water, lakes?, rivers?",
    "burn": "burn*, (?:wild)?fires?",
    "cloud": "(?<!point )(?<!in the )(?<!to the )cloud[sy]?",
    "counting": "count(?:s|ing|ed)?",
    "locating": "(?<!change )detect*, outlin*, segment*, locat(?:e|es|ing), box(?:es)?, masks?",
    "describing": "describ*, caption*",
    "accuracy": "accura*, reliab*, trust*, errors?, how good",
    "privacy": "priva*, confidential, offline, stored?, secure, third part(?:y|ies)",
    "cost": "costs?, accounts?, sign[- ]?up, free, pay, licen[cs]e*, subscription, gpu, api key",
    "programs": "api(?! key), python, command line, cli, script*, automat*",
    "speed": "how (?:fast|long does), speed, slow",
}
_PATTERNS = {topic: cue(words) for topic, words in _CUES.items()}


def topics_of(text: str) -> list[Topic]:
    lowered = text.lower()
    return [topic for topic, pattern in _PATTERNS.items() if pattern.search(lowered)]
