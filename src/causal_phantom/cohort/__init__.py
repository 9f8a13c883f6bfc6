"""From a source to one row per eligible patient, with a record of who was left out."""
