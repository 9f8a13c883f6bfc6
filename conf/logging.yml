# One short line for each stage. Set kedro to INFO to see every load, save and node.
version: 1
disable_existing_loggers: false
formatters:
  plain: {format: "%(message)s"}
handlers:
  console: {class: logging.StreamHandler, formatter: plain, stream: ext://sys.stderr}
loggers:
  causal_phantom: {level: INFO}
  phantom_project: {level: INFO} # the package that `phantom init` makes
  kedro: {level: CRITICAL}
  py.warnings: {level: ERROR} # WARNING shows libraries' warnings
root: {level: WARNING, handlers: [console]}
