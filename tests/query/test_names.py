import pytest

from satquery.query.covers import stem
from satquery.query.names import UnknownZone, find_zone, name_key

DIFFERENT = [
    ("Marrow South Division", "Marrow North Division"), ("Upper Marrow", "Lower Marrow"), ("West Marrow", "Marrow"),
    ("Compartment XIII", "Compartment XII"), ("Compartment XI", "Compartment IX"), ("Long Meadow A", "Long Meadow B"),
    ("Plot 1-23", "Plot 12-3"), ("Plantation 112", "Plantation 121"), ("007", "7"), ("Grade A+", "Grade A"),
    ("Zambia", "Gambia"), ("Charleston", "Charlestown"), ("Shanxi Province", "Shaanxi Province"), ("Molina", "Mollina"),
    ("Marrow County", "Marrow District"), ("Bình Thạnh", "Bình Thành"), ("रामपुर", "रामपुरा"), ("कुल", "कल"),
    ("ป่า", "ปู"), ("山西", "陕西"), ("かわ", "がわ"), ("Чайка", "Чаика"),
]  # fmt: skip


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_another_name_is_never_taken(one, other):
    assert stem(one) != stem(other)
    for given, held in ((one, other), (other, one)):
        with pytest.raises(UnknownZone) as refused:
            find_zone(given, [held])
        assert refused.value.candidates == [held]


@pytest.mark.parametrize(
    ("given", "held"),
    [
        ("west marrow", "WestMarrow"), ("Rio de Janeiro", "RiodeJaneiro"), ("Sao Tome", "São Tomé"),
        ("São Tomé", "SAO TOME"), ("Lodz", "Łódź"), ("E\u0301vora", "Évora"), ("GIESSEN", "Gießen"),
        ("ŞIRNAK", "Şırnak"), ("izmir", "İzmir"), ("Ward ३", "Ward 3"), ("plot 12-03-04", "12-03-04"),
        ("the district of Birch", "Birch"), ("Birch", "BirchDistrict"), ("Birch Holow", "Birch Hollow"),
        ("Brich Hollow", "Birch Hollow"), ("Marrow Divison", "Marrow Division"), ("Ash, Goa", "Ash (Goa)"),
    ],
)  # fmt: skip
def test_the_same_name_written_otherwise(given, held):
    assert find_zone(given, ["Olmeda", held, "Marrow North"]) == held


@pytest.mark.parametrize("names", [["Maße", "Masse"], ["Kır", "Kir"], ["Pará", "Para"]])
def test_letters_that_may_be_left_plain_still_tell_two_names_apart(names):
    assert len(set(map(name_key, names))) == 2
    assert [find_zone(name.lower(), names) for name in names] == names


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("Ash district", ["Ash (Bihar)", "Ash (Goa)"]),
        ("Marrow", ["Marrow District", "Marrow County"]),
        ("Binh Thanh", ["Bình Thạnh", "Bình Thành"]),
        ("Birch Holow", ["Birch Hollow", "Birch Holm", "Birch Holew"]),
    ],
)
def test_a_name_that_can_be_several_zones_is_declined_with_them(given, names):
    with pytest.raises(UnknownZone) as refused:
        find_zone(given, [*names, "Olmeda"])
    assert sorted(refused.value.candidates) == sorted(names)
