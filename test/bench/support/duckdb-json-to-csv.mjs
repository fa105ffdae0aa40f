// The peer: DuckDB on one thread finds the fields in all of a JSON file's records, and writes them as CSV.
import { DuckDBInstance } from '@duckdb/node-api';

const [json, csv] = process.argv.slice(2);
const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' });
const connection = await instance.connect();
await connection.run('COPY (FROM read_json($json, sample_size = -1)) TO $csv (FORMAT csv)', { json, csv });
