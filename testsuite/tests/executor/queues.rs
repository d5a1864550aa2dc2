use crate::project::Project;

const NOTE_BATCHES: &str =
    r#"export default { queue: (batch, env) => note(env, batch.messages.map((message) => message.body).join("")) };"#;

#[test]
fn messages_group_into_batches_freely_and_stay_in_order() {
    let scenario = r#"
        drive: queue("jobs", [{ body: "a" }, { body: "b" }, { body: "c" }]), bounds: noFaults,
        invariants: exactly(notes, "a b c", "ab c", "a bc", "abc")"#;
    Project::new(NOTE_BATCHES, scenario).holds();
}

#[test]
fn reorder_and_duplicate_each_take_a_fault() {
    let scenario = r#"
        drive: queue("jobs", [{ body: "a" }, { body: "b" }]), bounds: only("reorder", "duplicate"),
        invariants: exactly((run) => notes(run).replaceAll(" ", ""), "ab", "ba", "aab", "aba", "abb")"#;
    Project::new(NOTE_BATCHES, scenario).holds();
}

#[test]
fn the_first_decision_stands_and_an_ack_survives_a_throw() {
    let worker = r#"export default { async queue(batch, env) {
        for (const message of batch.messages) {
          await note(env, message.body + message.attempts);
          if (message.body === "ack") { message.ack(); message.retry(); }
          if (message.body === "retry" && message.attempts === 1) { message.retry(); message.ack(); }
        }
        if (batch.messages.some((message) => message.body === "ack")) throw new Error("late");
    } };"#;
    let scenario = r#"
        drive: queue("jobs", [{ id: "first", body: "ack" }, { body: "retry", after: "first" }]), bounds: noFaults,
        invariants: [always(notes, "ack1 retry1 retry2"), atMostOncePerKey("one ack each", queueAck("jobs"), "args.messageId")]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn a_sent_message_waits_retries_and_ends_in_the_dead_letter_queue() {
    let worker = r#"export default {
        async fetch(request, env) { await env.JOBS.send({ at: new Date(0) }, { delaySeconds: 60 }); return new Response(); },
        async queue({ queue, messages: [message] }, env) {
          await note(env, `${queue}:${typeof message.body.at}:${Math.floor(performance.now() / 1000)}`);
          if (queue === "jobs") message.retry({ delaySeconds: 5 });
        },
    };"#;
    let scenario = r#"
        drive: get, bounds: { maxFaultsPerRun: 0, maxRedeliveries: 9 },
        invariants: [always(notes, "jobs:string:60 jobs:string:65 jobs:string:70 jobs:string:75 dead:string:75")]"#;
    Project::new(worker, scenario).holds();
}

#[test]
fn an_implicit_ack_waits_for_wait_until() {
    let worker = r#"export default { queue({ messages: [message] }, env, ctx) {
        ctx.waitUntil(note(env, message.attempts).then(() => { if (message.attempts === 1) throw new Error("late"); }));
    } };"#;
    Project::new(
        worker,
        r#"drive: queue("jobs", [{ body: 1 }]), bounds: noFaults, invariants: [always(notes, "1 2")]"#,
    )
    .holds();
}

#[test]
fn a_batch_of_sends_is_one_effect_and_an_entry_for_each_message() {
    let worker = r#"export default {
        async fetch(request, env) { await env.JOBS.sendBatch([{ body: "a" }, { body: "b" }]); return new Response(); },
        queue() {},
    };"#;
    let scenario = r#"
        drive: get, bounds: only("error", "ambiguous"),
        invariants: exactly((run) => run.effects(queueSend("jobs")).map((entry) => entry.payload.args.body).join(), "", "a,b")"#;
    Project::new(worker, scenario).holds();
}
