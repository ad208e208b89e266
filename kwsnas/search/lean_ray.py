"""Leaves out the five Python processes of Ray that a private search has no use for.

They serve the autoscaler, the dashboard, metrics, the relay of logs and runtime environments.
Each imports all of Ray, the start waits for three of them, and Ray has no option against any.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

SETTINGS = {
    "RAY_enable_metrics_collection": "0",
    "RAY_event_stats": "0",
    "RAY_task_events_report_interval_ms": "0",
    "RAY_enable_timeline": "0",
    # Or the driver would wait for the first workers, when it could be loading the audio.
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    # The raylet then holds each agent's standard input, which closes when it dies.
    "RAY_enable_pipe_based_agent_to_parent_health_check": "1",
}
# The raylet must have two agents, and ends when either does.
_IDLE_AGENT = [sys.executable, "-I", "-S", "-c", "import sys; sys.stdin.read()"]
_AGENT_PORTS = ["METRICS_AGENT", "METRICS_EXPORT", "DASHBOARD_AGENT_LISTEN", "RUNTIME_ENV_AGENT"]
_NOT_IN_USE = -1


@contextmanager
def without_extras() -> Iterator[None]:
    """Holds for a node that starts in the block, with SETTINGS in its environment."""
    from ray import _raylet
    from ray._private import services, utils
    from ray._private.node import Node

    start_raylet = Node.start_raylet
    native: Any = _raylet

    def start_raylet_at_once(node: Any, *arguments: Any) -> None:
        for port in _AGENT_PORTS:  # it would wait for the agents to write these
            name = getattr(native, f"{port}_PORT_NAME")
            native.persist_port(node.get_session_dir_path(), node.node_id, name, _NOT_IN_USE)
        start_raylet(node, *arguments)

    left_out = dict.fromkeys(
        ["start_monitor", "start_log_monitor", "start_api_server"], mock.Mock()
    )
    with (
        mock.patch.multiple(Node, start_raylet=start_raylet_at_once, **left_out),
        mock.patch.object(
            services,
            "_build_python_executable_command_memory_profileable",
            return_value=_IDLE_AGENT,
        ),
        # To find out, Ray would import the dashboard's libraries.
        mock.patch.object(utils, "get_dashboard_dependency_error", ImportError),
    ):
        yield
