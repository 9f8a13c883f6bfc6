# Simulated insurance claims, which need no download. conf/base/parameters.yml lists every setting.
source: simulator
simulator:
  patients: 40000
