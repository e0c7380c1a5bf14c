//! What Android knows about the network, the modem and the carrier.

use serde_json::Value;

use crate::{android::radio::Slot, counted, printable, tools::prelude::*};

async fn slots(call: &Call) -> Result<Vec<Slot>> {
    call.device().await?.cellular().slots().await
}

/// One flat row for each item of each slot, so that they make a table.
fn rows<'a, T: Serialize + 'a, I: IntoIterator<Item = &'a T>>(
    slots: &'a [Slot],
    items: impl Fn(&'a Slot) -> I,
) -> Vec<Value> {
    #[derive(Serialize)]
    struct Row<T> {
        slot: usize,
        #[serde(flatten)]
        item: T,
    }
    slots.iter().flat_map(|slot| items(slot).into_iter().map(|item| json!(Row { slot: slot.slot, item }))).collect()
}

/// Read each SIM slot's service, call and data state, operator, technology, signal and serving cell.
#[derive(Deserialize, JsonSchema)]
pub struct Telephony {}

impl Tool for Telephony {
    const SPEC: Spec = Spec::new("adb_telephony", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let slots = slots(call).await?;
        let served =
            slots.iter().filter(|slot| [slot.service, slot.data_service].contains(&Some("in service"))).count();
        Ok(Reply::facts(format!("{served} of {} in service", counted(slots.len(), "slot")), json!({"slots": slots})))
    }
}

/// Read each slot's serving cell: MCC, MNC, id (CID or NCI), area (TAC or LAC), PCI, channel and bands.
#[derive(Deserialize, JsonSchema)]
pub struct CellIdentity {}

impl Tool for CellIdentity {
    const SPEC: Spec = Spec::new("adb_cell_identity", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let cells = rows(&slots(call).await?, |slot| &slot.serving_cell);
        Ok(Reply::facts(counted(cells.len(), "serving cell"), json!({"cells": cells})))
    }
}

/// Read the signal by slot and technology: RSRP, RSRQ, SINR, RSSI, RSCP, Ec/No, error rate, timing advance, level.
#[derive(Deserialize, JsonSchema)]
pub struct SignalDetail {}

impl Tool for SignalDetail {
    const SPEC: Spec = Spec::new("adb_signal_detail", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let signals = rows(&slots(call).await?, |slot| &slot.signals);
        Ok(Reply::facts(counted(signals.len(), "signal"), json!({"signals": signals})))
    }
}

/// List the cells that Android last heard, with identity and signal.
#[derive(Deserialize, JsonSchema)]
pub struct NeighboringCells {}

impl Tool for NeighboringCells {
    const SPEC: Spec = Spec::new("adb_neighboring_cells", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let mut cells = rows(&slots(call).await?, |slot| &slot.cells);
        for cell in cells.iter_mut().filter_map(Value::as_object_mut) {
            if let Some(Value::Object(signal)) = cell.shift_remove("signal") {
                cell.extend(signal);
            }
        }
        let verdict = format!("{} in Android's cached list, which may be old or empty", counted(cells.len(), "cell"));
        Ok(Reply::facts(verdict, json!({"cells": cells})))
    }
}

/// Read the modem's firmware, RIL, chipset and SIM slots.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BasebandInfo {
    /// Recent Android often denies it
    #[serde(default)]
    include_imei: bool,
}

impl Tool for BasebandInfo {
    const SPEC: Spec = Spec::new("adb_baseband_info", Effect::Read).with_result_handle();

    async fn run(self, call: &Call) -> Result<Reply> {
        Ok(Reply::facts("", call.device().await?.cellular().baseband(self.include_imei).await?))
    }
}

/// Read the carrier's configuration, its id and the preferred APN.
#[derive(Deserialize, JsonSchema)]
pub struct CarrierConfig {}

impl Tool for CarrierConfig {
    const SPEC: Spec = Spec::new("adb_carrier_config", Effect::Read);

    async fn run(self, call: &Call) -> Result<Reply> {
        let config = call.device().await?.cellular().carrier().await?;
        if let (None, None, None, Some(reason)) =
            (&config.slots, &config.apn, &config.carrier_ids, config.errors.0.get("slots"))
        {
            let code =
                if reason.starts_with("PERMISSION_DENIED") { Code::PermissionDenied } else { Code::CommandFailed };
            return Ok(
                Reply::facts(format!("nothing could be read ({})", printable(reason)), &config).failed_if(true, code)
            );
        }
        // Android's hundreds of defaults are the same for every carrier.
        let mut shown = config.clone();
        shown.slots.iter_mut().flatten().for_each(|slot| slot.defaults.clear());
        let text = Reply::facts("Android's defaults are left out: adb_dumpsys carrier_config has them.", shown).text;
        Ok(Reply::new(text, config))
    }
}
