import { inside } from "../../inside.ts";
import { attemptAll, serve, type Program } from "../../serve.ts";

export { Host } from "../../inside.ts";

type Env = { HOST: any };

const onSql =
  (body: (sql: any, storage: any) => unknown): Program<Env> =>
  ({ env, id }) =>
    inside(env.HOST.getByName(id), ({ storage }) => body(storage.sql, storage));

export default serve<Env>({
  surface: { SqlStorage: onSql((sql) => sql), SqlStorageCursor: onSql((sql) => sql.exec("SELECT 1")) },

  async sequence({ env, id, random }) {
    const table = () => random.pick(["a", "a", "b"]);
    const value = () => random.pick([0, 1, 2, 1.5, "x", "é", null, new Uint8Array([7]).buffer]);
    const operations = ({ storage }: any) => {
      const exec = (...args: unknown[]) => storage.sql.exec(...args).toArray();
      const statements = {
        create: () => exec(`CREATE TABLE IF NOT EXISTS ${table()} (k INTEGER PRIMARY KEY, v UNIQUE)`),
        index: () => exec(`CREATE INDEX by_v ON ${table()} (v)`),
        alter: () => exec(`ALTER TABLE ${table()} ADD COLUMN extra DEFAULT 1`),
        drop: () => random.below(4) === 0 && exec(`DROP TABLE ${table()}`),
        insert: () => exec(`INSERT INTO ${table()} (v) VALUES (?) RETURNING k`, value()),
        upsert: () =>
          exec(
            `INSERT INTO ${table()} (k, v) VALUES (?, ?) ON CONFLICT (k) DO UPDATE SET v = excluded.v`,
            random.below(3),
            value(),
          ),
        update: () => (
          exec(`UPDATE ${table()} SET v = ? WHERE k = ?`, value(), random.below(3)),
          exec("SELECT changes() AS n")
        ),
        delete: () => exec(`DELETE FROM ${table()} WHERE v = ? RETURNING *`, value()),
        select: () => exec(`SELECT * FROM ${table()} ORDER BY k`),
        tables: () => exec("SELECT name FROM sqlite_master WHERE length(name) < 5 ORDER BY name"),
      };
      const some = () => [0, 1].map(() => random.pick(Object.values(statements))());
      const undo = () => {
        throw new Error("undone");
      };
      return {
        ...statements,
        createAgain: statements.create,
        transactionSync: () => storage.transactionSync(() => [some(), random.below(2) === 0 && undo()]),
        transaction: () =>
          storage.transaction(async () => [some(), await storage.get("k"), some(), random.below(2) === 0 && undo()]),
        deleteAll: () => random.below(4) === 0 && storage.deleteAll(),
      };
    };
    const stub = env.HOST.getByName(id);
    const round = () => inside(stub, (ctx) => random.run(15, operations(ctx)));
    return [await round(), await round()];
  },

  programs: {
    parameters: onSql((sql) =>
      attemptAll(
        ...[
          true,
          undefined,
          null,
          {},
          [1, 2],
          1,
          2 ** 53,
          NaN,
          "",
          "\0a",
          1n,
          Symbol("s"),
          new Uint8Array([1, 2]).subarray(1),
          new ArrayBuffer(1),
        ].map((value) => () => sql.exec("SELECT ?1 AS value, typeof(?1) AS type", value).one()),
        () => sql.exec("SELECT ?"),
        () => sql.exec("SELECT ?; SELECT 1", 1),
        () => sql.exec(`SELECT ${Array.from({ length: 101 }, () => "?").join(" + ")}`),
      ),
    ),

    "statements that are refused": onSql((sql) =>
      attemptAll(
        () => sql.exec(),
        () => new sql.Cursor(),
        ...[
          "",
          "SELEC 1",
          "SELECT * FROM missing",
          "BEGIN",
          "SAVEPOINT s",
          "ATTACH ':memory:' AS other",
          "PRAGMA journal_mode",
          "CREATE TEMP TABLE t (a)",
        ].map((text) => () => sql.exec(text).toArray()),
      ),
    ),

    cursors: onSql((sql) => {
      sql.exec("CREATE TABLE t (a TEXT PRIMARY KEY, b); INSERT INTO t VALUES ('x', 1), ('y', 2), ('z', 3)");
      const all = () => sql.exec("SELECT * FROM t");
      const [walked, closed, left] = [all(), all(), all()];
      const [firstRow] = left;
      return attemptAll(
        () => [
          walked.rowsRead,
          walked.next(),
          walked.raw().next(),
          walked.toArray(),
          walked.next(),
          walked.columnNames,
          walked.rowsRead,
        ],
        () => [closed.close(), closed.toArray()],
        () => [firstRow, left.raw().toArray()],
        () => all().one(),
        () => sql.exec("SELECT * FROM t WHERE 0").one(),
        () => sql.exec("SELECT a, b AS a FROM t LIMIT 1").one(),
      );
    }),

    rowsWritten: onSql((sql) => {
      sql.exec(
        "CREATE TABLE t (a TEXT PRIMARY KEY, b); CREATE TABLE n (a INTEGER PRIMARY KEY); CREATE TABLE w (a TEXT PRIMARY KEY) WITHOUT ROWID",
      );
      return [
        "INSERT INTO t VALUES ('x', 1), ('y', 2)",
        "INSERT OR IGNORE INTO t VALUES ('x', 1)",
        "INSERT INTO n VALUES (1)",
        "INSERT INTO w VALUES ('x')",
        "INSERT INTO t VALUES ('x', 5) ON CONFLICT DO UPDATE SET b = 5",
        "UPDATE t SET b = 9",
        "UPDATE t SET b = 9 WHERE 0",
        "DELETE FROM t WHERE b = 9",
      ].map((text) => sql.exec(text).rowsWritten);
    }),

    "statements before a failing one hold": onSql((sql) =>
      attemptAll(
        () => sql.exec("CREATE TABLE t (a PRIMARY KEY); INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)"),
        () => sql.exec("SELECT * FROM t").toArray(),
      ),
    ),

    async "a deferred constraint is checked at the commit"({ env, id }) {
      const run = (text: string) => inside(env.HOST.getByName(id), ({ storage }) => storage.sql.exec(text).toArray());
      await run(
        "CREATE TABLE parent (k PRIMARY KEY); CREATE TABLE child (k REFERENCES parent DEFERRABLE INITIALLY DEFERRED)",
      );
      await run("INSERT INTO child VALUES (1); INSERT INTO parent VALUES (1)");
      return attemptAll(
        () => run("INSERT INTO child VALUES (2)"),
        () => run("SELECT * FROM child"),
      );
    },
  },
});
