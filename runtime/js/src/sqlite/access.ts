// What a statement touches, and whether Cloudflare lets it. Both come from SQLite's authorizer.

const DELETE = 9;
const INSERT = 18;
const PRAGMA = 19;
const READ = 20;
const SELECT = 21;
const TRANSACTION = 22;
const UPDATE = 23;
const FUNCTION = 31;
const SAVEPOINT = 32;
const RECURSIVE = 33;
const CREATE_VIRTUAL_TABLE = 29;
/** Temporary objects, `ATTACH` and `DETACH`. */
const REFUSED_ACTIONS = new Set([3, 4, 5, 6, 12, 13, 14, 15, 24, 25]);
const REFUSED_FUNCTIONS = new Set([
  "load_extension",
  "sqlite_compileoption_get",
  "sqlite_compileoption_used",
  "sqlite_offset",
  "sqlite_source_id",
  "sqlite_version",
]);
const VIRTUAL_TABLES = new Set(["fts5", "fts5vocab", "rtree", "rtree_i32"]);

/** The settings that a `PRAGMA` may change, with the values that a database starts with. */
export const SETTINGS: { readonly [pragma: string]: number } = {
  case_sensitive_like: 0,
  defer_foreign_keys: 0,
  foreign_keys: 1,
  ignore_check_constraints: 0,
  legacy_alter_table: 0,
  recursive_triggers: 0,
  reverse_unordered_selects: 0,
};
const INQUIRIES = new Set([
  "data_version",
  "foreign_key_check",
  "foreign_key_list",
  "index_info",
  "index_list",
  "index_xinfo",
  "optimize",
  "page_size",
  "quick_check",
  "table_info",
  "table_list",
  "table_xinfo",
]);

const NO_TRANSACTIONS =
  "To execute a transaction, please use the state.storage.transaction() or state.storage.transactionSync() APIs instead of " +
  "the SQL BEGIN TRANSACTION or SAVEPOINT statements. The JavaScript API is safer because it will automatically roll back " +
  "on exceptions, and because it interacts correctly with Durable Objects' automatic atomic write coalescing.";

export class Access {
  /** Table names, in lower case. Triggers and foreign keys are included. */
  readonly reads: string[] = [];
  readonly writes: string[] = [];
  changesSchema = false;
  createsVirtualTable = false;
  isPragma = false;
  /** Replaces SQLite's own message for a refusal. */
  refusal: string | undefined;

  /** Notes one thing that the statement does, and returns whether the platform allows it. */
  note(action: number, first: string, second: string): boolean {
    const name = first.toLowerCase();
    switch (action) {
      case SELECT:
      case RECURSIVE:
        return true;
      case READ:
      case INSERT:
      case UPDATE:
      case DELETE: {
        const tables = action === READ ? this.reads : this.writes;
        if (!tables.includes(name)) tables.push(name);
        return !name.startsWith("_cf_");
      }
      case FUNCTION:
        return !REFUSED_FUNCTIONS.has(second.toLowerCase());
      case PRAGMA:
        this.isPragma = true;
        return Object.hasOwn(SETTINGS, name) || INQUIRIES.has(name);
      case TRANSACTION:
      case SAVEPOINT:
        this.refusal = NO_TRANSACTIONS;
        return false;
      default:
        this.changesSchema = true;
        if (action === CREATE_VIRTUAL_TABLE) {
          this.createsVirtualTable = true;
          if (!VIRTUAL_TABLES.has(second.toLowerCase())) return false;
        }
        return !REFUSED_ACTIONS.has(action) && !name.startsWith("_cf_");
    }
  }
}
