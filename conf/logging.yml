# Plain lines on stderr, so that stdout holds only results.
version: 1
disable_existing_loggers: false
handlers:
  console: {class: logging.StreamHandler, stream: "ext://sys.stderr"}
loggers:
  kedro: {level: WARNING}
  kedro_viz: {level: WARNING}
  adapt_kedro: {level: INFO}
root:
  handlers: [console]
