# One short line for each stage. Set kedro to INFO to see every load, save and node.
version: 1
disable_existing_loggers: false
formatters:
  plain: {format: "%(message)s"}
handlers:
  console: {class: logging.StreamHandler, formatter: plain, stream: ext://sys.stderr}
loggers:
  causal_phantom: {level: INFO}
  kedro: {level: CRITICAL}
  py.warnings: {level: ERROR}
root: {level: WARNING, handlers: [console]}
