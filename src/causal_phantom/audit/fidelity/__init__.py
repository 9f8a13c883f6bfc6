"""How closely synthetic patients resemble real ones. Only aggregates leave these modules."""
