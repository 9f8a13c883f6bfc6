"""Both designs on the simulator's events in SQL written for them alone, as the yardstick of cohort_speed.

The queries use all that is known of these data: one spell each, one code system, dates without times, no units, and
under 64 codes of interest in a table. But the data-quality table is counted, not assumed.
"""
