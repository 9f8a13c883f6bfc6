"""Pages and the datasheet. Charts are drawn from aggregates into pictures, so a page holds no rows and no scripts."""
