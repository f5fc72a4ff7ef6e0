"""The columns of the stand tables."""

import msgspec


class Column(msgspec.Struct, frozen=True):
    """What a column is called, and how its cells are shown."""

    key: str
    """Its header in the workbook."""
    title: str
    """Its header on a page."""
    decimals: int | None = None
    """How many to show. None is for text."""
    is_detail: bool = False
    """A page leaves it out, so as to fit on paper."""


def stems_of(species: str) -> Column:
    """The column for one species, in the table by diameter class."""
    return Column(f"stems of {species}", f"Stems of {species}", 0, is_detail=True)


def _error_of(key: str, title: str, decimals: int) -> list[Column]:
    return [
        Column(f"{key}_se", f"Standard error of {title}", decimals, is_detail=True),
        Column(f"{key}_low", f"Lower limit of {title}", decimals, is_detail=True),
        Column(f"{key}_high", f"Upper limit of {title}", decimals, is_detail=True),
    ]


_TREES = Column("trees", "Trees", 0, is_detail=True)
_AMOUNTS = [
    Column("stems", "Stems", 0),
    Column("basal_area_m2", "Basal area, m²", 3),
    Column("stems_per_ha", "Stems per ha", 1),
    Column("basal_area_m2_per_ha", "Basal area, m² per ha", 2),
]
_BY_PERSON = Column("stems_named_by_person", "Named by a person", 0)
_BY_MODEL = Column("stems_named_by_model", "Named by the model", 0)
_NO_NAME = Column("stems_without_name", "No name", 0)
_NO_DIAMETER = Column("stems_without_diameter", "No diameter", 0)
_MEAN_DIAMETER = Column(
    "quadratic_mean_diameter_cm", "Quadratic mean diameter, cm", 1, is_detail=True
)
_ERRORS = [
    *_error_of("stems_per_ha", "stems per ha", 1),
    *_error_of("basal_area_m2_per_ha", "basal area per ha", 2),
]

# Programs rely on the first six.
OF_SPECIES = [
    Column("species", "Species"),
    *_AMOUNTS,
    Column("importance_value", "Importance value", 1),
    _TREES,
    _BY_PERSON,
    _BY_MODEL,
    _NO_DIAMETER,
    _MEAN_DIAMETER,
    *_ERRORS,
    Column("plots", "Plots", 0, is_detail=True),
    Column("relative_density", "Relative density, %", 1, is_detail=True),
    Column("relative_dominance", "Relative dominance, %", 1, is_detail=True),
    Column("relative_frequency", "Relative frequency, %", 1, is_detail=True),
]
OF_PLOTS = [
    Column("plot", "Plot"),
    Column("area_m2", "Area, m²", 0),
    *_AMOUNTS,
    Column("species_richness", "Species", 0),
    Column("shannon", "Shannon", 2),
    Column("simpson", "Simpson", 2),
    _TREES,
    _BY_PERSON,
    _BY_MODEL,
    _NO_NAME,
    _NO_DIAMETER,
    _MEAN_DIAMETER,
    *_ERRORS,
]
OF_DIAMETERS = [
    Column("diameter_class", "Diameter, cm"),
    Column("from_cm", "From, cm", 0, is_detail=True),
    Column("below_cm", "Below, cm", 0, is_detail=True),
    *_AMOUNTS,
    _BY_PERSON,
    _BY_MODEL,
    _NO_NAME,
    *_ERRORS,
]
