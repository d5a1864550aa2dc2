import { attemptAll, serve, type Context } from "../../serve.ts";

type Env = { DB: any };

/** Leaves out what depends on the storage engine or on other cases. */
function stable(result: any): unknown {
  if (Array.isArray(result)) return result.map(stable);
  if (!result?.meta) return result;
  const { changes, changed_db } = result.meta;
  return { ...result, meta: { changes, changed_db: changes > 0 && changed_db } };
}

/** Statements in which `$t` stands for a table name that is the case's own. */
function tools({ env: { DB }, id }: Context<Env>) {
  const prepare = (sql: string, ...params: unknown[]) => DB.prepare(sql.replaceAll("$t", id)).bind(...params);
  const all = async (sql: string, ...params: unknown[]) => stable(await prepare(sql, ...params).all());
  const batch = async (...statements: unknown[]) => stable(await DB.batch(statements));
  const each = (...statements: string[]) => attemptAll(...statements.map((sql) => () => all(sql)));
  return {
    DB,
    prepare,
    all,
    batch,
    each,
    exec: async (sql: string) => (await DB.exec(sql.replaceAll("$t", id))).count,
  };
}

const program = (body: (sql: ReturnType<typeof tools>) => unknown) => (context: Context<Env>) => body(tools(context));

export default serve<Env>({
  surface: {
    D1Database: ({ env }) => env.DB,
    D1DatabaseSession: ({ env }) => env.DB.withSession(),
    D1PreparedStatement: ({ env }) => env.DB.prepare("SELECT 1"),
    D1Meta: async ({ env }) => (await env.DB.prepare("SELECT 1").run()).meta,
  },

  programs: {
    "each type of parameter": program(({ prepare }) => {
      const numbers = [1, -0, 1.5, 2 ** 53, 1e300, NaN, Infinity, true, false, null];
      const texts = ["", "naïve 😀", "a\0b", "\ufeffmarked", "x".repeat(100)];
      const blobs = [[], [1, 255], new Uint8Array([1, 2]).buffer, new Uint16Array([1, 258])];
      const refused = [undefined, 1n, {}, [256], ["a"], () => {}, new Map()];
      const read = (value: unknown) => () =>
        prepare("SELECT ?1 AS v, typeof(?1) AS t, ?1 || '' AS text", value).first();
      return attemptAll(...[...numbers, ...texts, ...blobs, ...refused].map(read));
    }),

    "each way to read": program(async ({ prepare, each }) => {
      await each("CREATE TABLE $t (a, b)", "INSERT INTO $t VALUES (1, NULL), (9007199254740993, x'00ff')");
      const [some, none] = [prepare("SELECT *, a + 1 AS a FROM $t"), prepare("SELECT * FROM $t WHERE 0")];
      return attemptAll(
        ...[some, none].flatMap((statement) => [
          () => statement.first(),
          () => statement.first("b"),
          () => statement.first("c"),
          () => statement.raw(),
          () => statement.raw({ columnNames: true }),
          async () => stable(await statement.all()),
          async () => stable(await statement.run()),
        ]),
      );
    }),

    "numbers of parameters": program(({ all }) =>
      attemptAll(
        () => all("SELECT ?"),
        () => all("SELECT 1", 1),
        () => all("SELECT ?2, ?1, ?2", "a", "b"),
        () => all("SELECT :name", "a"),
        ...[100, 101].map(
          (count) => () => all(`SELECT 1 IN (${Array(count).fill("?")}) AS found`, ...Array(count).fill(1)),
        ),
      ),
    ),

    "constraints and mistakes": program(({ each }) =>
      each(
        "CREATE TABLE $t (id INTEGER PRIMARY KEY, u UNIQUE, n NOT NULL DEFAULT 0 CHECK (n >= 0), p REFERENCES $t ON DELETE CASCADE)",
        "INSERT INTO $t (id, u) VALUES (1, 1)",
        "INSERT INTO $t (id) VALUES (1)",
        "INSERT INTO $t (id) VALUES ('text')",
        "INSERT INTO $t (u) VALUES (1)",
        "INSERT INTO $t (n) VALUES (NULL)",
        "INSERT INTO $t (n) VALUES (-1)",
        "INSERT INTO $t (p) VALUES (9)",
        "INSERT OR FAIL INTO $t (u) VALUES (2), (1)",

        "INSERT INTO $t (p) VALUES (1), (1) RETURNING id",
        "DELETE FROM $t WHERE id = 1",
        "SELECT * FROM $t",
        "SELECT missing FROM $t",
        "SELECT * FROM missing",
        "SELEC 1",
        "SELECT json('{')",
        'SELECT "not a column" AS text',
        "CREATE TABLE $t_strict (n INTEGER) STRICT",
        "INSERT INTO $t_strict VALUES ('text')",
        "CREATE TRIGGER $t_guard BEFORE INSERT ON $t_strict BEGIN SELECT RAISE(ABORT, 'closed'); END",
        "INSERT INTO $t_strict VALUES (1)",
      ),
    ),

    "what is refused": program(({ each }) =>
      each(
        "BEGIN",
        "COMMIT",
        "SAVEPOINT a",
        "ATTACH ':memory:' AS other",
        "CREATE TEMP TABLE $t (a)",
        "CREATE TABLE _cf_$t (a)",
        "PRAGMA journal_mode",
        "PRAGMA user_version = 1",
        "SELECT sqlite_version()",
        `SELECT 'a' LIKE '${"%".repeat(51)}'`,
        "SELECT 1 UNION SELECT 2 UNION SELECT 3 UNION SELECT 4 UNION SELECT 5 UNION SELECT 6",
        `SELECT ${Array(101).fill(1)}`,
        "",
        "-- nothing",
      ),
    ),

    "pragmas, JSON and full-text search": program(({ each }) =>
      each(
        "CREATE TABLE $t (id TEXT PRIMARY KEY, p REFERENCES $t)",
        "PRAGMA table_info($t)",
        "SELECT name FROM pragma_table_info('$t')",
        "PRAGMA foreign_keys = OFF",
        "INSERT INTO $t VALUES ('a', 'missing')",
        "ALTER TABLE $t ADD COLUMN added DEFAULT 1",
        "ALTER TABLE $t RENAME COLUMN added TO renamed",
        "SELECT value, '{\"a\":[1]}' ->> '$.a[0]' AS n, floor(2.5) AS f FROM json_each('[1,\"b\"]')",
        "SELECT datetime(0, 'unixepoch', 'localtime') AS at",
        "CREATE VIRTUAL TABLE $t_text USING fts5(body)",
        "INSERT INTO $t_text VALUES ('one two'), ('three')",
        "SELECT highlight($t_text, 0, '[', ']') AS found FROM $t_text('two')",
      ),
    ),

    "several statements in one": program(({ each, all }) =>
      attemptAll(
        () => each("CREATE TABLE $t (a UNIQUE); INSERT INTO $t VALUES (1); SELECT * FROM $t;"),
        () => each("INSERT INTO $t VALUES (2); INSERT INTO $t VALUES (1)", "SELECT * FROM $t"),
        () => all("INSERT INTO $t VALUES (3); SELECT ? AS a", 1),
        () => all("INSERT INTO $t VALUES (?); SELECT 1", 4),
      ),
    ),

    "a batch is a transaction": program(async ({ prepare, batch, each, DB }) => {
      await each("CREATE TABLE $t (id INTEGER PRIMARY KEY, p REFERENCES $t)");
      const insert = (id: number, parent: number | null) => prepare("INSERT INTO $t VALUES (?, ?)", id, parent);
      const defer = prepare("PRAGMA defer_foreign_keys = ON");
      return attemptAll(
        () => batch(insert(1, null), prepare("SELECT * FROM $t"), insert(2, 1)),
        () => batch(insert(3, null), insert(1, null)),
        () => batch(insert(4, 5), insert(5, null)),
        () => batch(defer, insert(4, 5), insert(5, null)),
        () => batch(defer, insert(6, 99)).catch(() => "refused at the commit"),
        () => batch(insert(7, 8), insert(8, null)),
        () => batch(),
        () => prepare("SELECT id FROM $t").raw(),
        async () => (await DB.batch([insert(70, null), insert(71, null)])).map(({ meta }: any) => meta.last_row_id),
      );
    }),

    "exec splits on lines": program(({ exec, prepare }) =>
      attemptAll(
        () => exec("CREATE TABLE $t (a UNIQUE)\nINSERT INTO $t VALUES (1); INSERT INTO $t VALUES (2);\n"),
        () => exec("CREATE TABLE $t_split (\na\n)"),
        () => exec("INSERT INTO $t VALUES (3)\n\nINSERT INTO $t VALUES (4)"),
        () => exec("-- a comment\nINSERT INTO $t VALUES (5)"),
        () =>
          exec("INSERT INTO $t VALUES (6)\nINSERT INTO $t VALUES (1)").catch((error) =>
            /^D1_EXEC_ERROR: .*UNIQUE/.test(error.message),
          ),
        () => prepare("SELECT a FROM $t").raw(),
      ),
    ),

    "a session has a bookmark once it has asked something": program(async ({ DB }) => {
      const session = DB.withSession("first-primary");
      const before = [session.getBookmark(), DB.withSession().getBookmark()];
      await session.batch([session.prepare("SELECT 1")]);
      const next = DB.withSession(session.getBookmark());
      return [
        before,
        typeof session.getBookmark(),
        next.getBookmark() === session.getBookmark(),
        await next.prepare("SELECT 2 AS n").first("n"),
      ];
    }),
  },

  async sequence(context) {
    const { random } = context;
    const { prepare, batch, each } = tools(context);
    await each(
      "CREATE TABLE $t (id INTEGER PRIMARY KEY, name TEXT UNIQUE, n NUMERIC NOT NULL CHECK (n < 5))",
      "CREATE TABLE $t_child (parent REFERENCES $t ON DELETE CASCADE, note)",
    );
    const key = () => 1 + random.below(4);
    const value = () => random.pick([null, 0, 1, 2.5, 7, "1", "é", true, [1]]);
    const statement = () =>
      random.pick([
        () =>
          prepare(
            `INSERT ${random.pick(["", "OR IGNORE", "OR REPLACE"])} INTO $t VALUES (?, ?, ?)`,
            key(),
            value(),
            value(),
          ),
        () =>
          prepare("INSERT INTO $t (id, n) VALUES (?, 1) ON CONFLICT (id) DO UPDATE SET n = n + 1 RETURNING *", key()),
        () => prepare("INSERT INTO $t_child VALUES (?, ?)", key(), value()),
        () => prepare("UPDATE $t SET name = ? WHERE id >= ?", value(), key()),
        () => prepare("DELETE FROM $t WHERE id = ? RETURNING name", key()),
        () => prepare("SELECT * FROM $t LEFT JOIN $t_child ON parent = id ORDER BY id, $t_child.rowid"),
        () => prepare("SELECT count(*) AS count, sum(n) AS total FROM $t WHERE name IS NOT ?", value()),
      ])();
    return random.run(20, {
      run: async () => stable(await statement().run()),
      all: async () => stable(await statement().all()),
      first: () => statement().first(),
      raw: () => statement().raw({ columnNames: true }),
      batch: () => batch(statement(), statement(), statement()),
    });
  },
});
