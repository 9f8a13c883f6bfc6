"""One Kedro pipeline for each stage. A node is a short call into one of the subject packages.

Nodes import heavy libraries when they run, so that the graph loads quickly. Each stage is a namespace, which
kedro-viz shows as one box. Datasets keep their plain names, since every stage is used only once.
"""
