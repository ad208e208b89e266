"""Where tracking keeps things in a study folder, and the names that it finds them by."""

DATABASE = "mlflow.db"
ARTIFACTS = "mlartifacts"
# The database holds artifact addresses under this root and no paths, so a study can be moved.
ARTIFACT_ROOT = "mlflow-artifacts:/"

REPORT = "front.html"
TABLE = "front.csv"
LOCK = ".mirror.lock"

# The experiment that every MLflow database starts with. A study needs no second one.
EXPERIMENT = "0"
# Marks an experiment as model training, not as one of MLflow's language-model projects.
KIND_TAG, KIND = "mlflow.experimentKind", "custom_model_development"
STUDY_TAG = "study"
TRIAL_TAG = "trial"
FRONT_TAG = "front"
BASIS_PREFIX = "basis."


def run_address(run_id: str, experiment: str = EXPERIMENT) -> str:
    """A run's page, relative to the MLflow UI."""
    return f"#/experiments/{experiment}/runs/{run_id}"
