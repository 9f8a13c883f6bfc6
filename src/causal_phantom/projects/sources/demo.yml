# Simulated insurance claims, which need no download. `phantom settings` prints every setting.
source: simulator
simulator:
  patients: 40000
