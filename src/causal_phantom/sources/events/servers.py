"""The engines that need a login: PostgreSQL, and the back ends of Ibis that are not tested."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import ibis

from causal_phantom.core.errors import InputError, PhantomError
from causal_phantom.sources.events.engines import NOTHING_WRITTEN, Engine, failure
from causal_phantom.sources.settings import EventSettings, Login


@contextmanager
def open_postgres(settings: EventSettings, login: Login) -> Iterator[Engine]:
    try:
        import psycopg
    except ImportError:
        raise InputError("The engine 'postgres' needs an extra: install causal-phantom with [postgres].") from None
    if login.model_extra:
        raise InputError(f"Unknown setting 'credentials.{settings.credentials}.{min(login.model_extra)}'.")
    # Nested loops are the planner's worst guess for subqueries that it has no statistics on.
    options = "-c default_transaction_read_only=on -c enable_nestloop=off -c jit=off"
    try:
        connection = ibis.postgres.connect(
            **login.revealed(), options=options, connect_timeout=15, keepalives_idle=30, tcp_user_timeout=120_000
        )
    except psycopg.Error as error:
        raise InputError(
            f"Cannot connect to PostgreSQL: {_why_no_connection(str(error))}. Check the entry "
            f"'{settings.credentials}' of conf/local/credentials.yml."
        ) from None
    try:
        connection.con.execute("SELECT set_config('TimeZone', %s, false)", [settings.time_zone or "UTC"])
        yield Engine(connection, None, settings.namespace, settings.vocabulary_namespace)
    except psycopg.Error as error:
        if connection.con.closed:
            raise PhantomError(f"The connection to PostgreSQL was lost. {NOTHING_WRITTEN} Run again.") from None
        raise InputError(failure("PostgreSQL", type(error).__name__)) from None
    finally:
        connection.disconnect()


@contextmanager
def open_back_end(settings: EventSettings, login: Login) -> Iterator[Engine]:
    """Each driver has errors of its own, so any error is caught here, and only its kind is passed on."""
    name = settings.engine
    if settings.time_zone:
        raise InputError(f"events.time_zone cannot be set on {name}. Set the zone in the connection's own settings.")
    try:
        back_end = getattr(ibis, name)
    except ImportError:
        raise InputError(f"The engine '{name}' needs its driver: install ibis-framework[{name}].") from None
    try:
        connection = back_end.connect(
            **{key: value for key, value in login.revealed().items() if key in login.model_fields_set}
        )
    except Exception as error:
        raise InputError(
            f"Cannot connect to {name} ({type(error).__name__}). The entry '{settings.credentials}' of "
            f"conf/local/credentials.yml must hold the arguments of ibis.{name}.connect."
        ) from None
    logging.getLogger(__name__).warning(
        "The engine %s is untested. Check its cohort against DuckDB's on a sample.", name
    )
    try:
        yield Engine(connection, None, settings.namespace, settings.vocabulary_namespace)
    except PhantomError:
        raise
    except Exception as error:
        raise InputError(
            f"{name} could not run a query ({type(error).__name__}). It may lack a function that the cohort needs: "
            f"only duckdb, postgres and spark are tested. {NOTHING_WRITTEN}"
        ) from None
    finally:
        connection.disconnect()


def _why_no_connection(message: str) -> str:
    reasons = {
        "password": "the user name or password was refused",
        "database": "the database does not exist, or is closed to this user",
        "role": "the user does not exist, or may not log in",
        "SSL": "no encrypted connection could be made",
    }
    return next((reason for word, reason in reasons.items() if word in message), "no server answers at that address")
