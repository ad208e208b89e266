// Runs before MLflow's own page, and only fills in settings that the user has not made.
// MLflow would open on its pages for language models, with the candidates folded away.
function prepareMlflow(experiment, search) {
  const stored = (key) => JSON.parse(localStorage.getItem(key));
  const store = (key, value) => localStorage.setItem(key, JSON.stringify(value));

  const mode = "mlflow.workflowType_v1";
  store(mode, stored(mode) ?? "machine_learning");
  store("mlflow.assistant.fab.autoOpenedOnFirstLoad_v1", true);

  const key = `MLflowLocalStorage-1.1-ExperimentPage-["${experiment}"]-ReactComponentState`;
  const metrics = ["accuracy", "miss_rate", "power_mw", "flash_bytes", "sram_bytes", "cycles_per_second"];
  const name = "attributes.`Run Name`";
  const table = stored(key) ?? {
    selectedColumns: [...metrics.map((metric) => `metrics.\`${metric}\``), "tags.`front`", "tags.`export`", "tags.`warning`"],
    // The usual width shows only a name's first word. MLflow ignores a width without an order.
    columnOrder: [name],
    columnWidths: { [name]: 400 },
  };
  store(key, { ...table, runsExpanded: { [search]: true, ...table.runsExpanded } });
}
