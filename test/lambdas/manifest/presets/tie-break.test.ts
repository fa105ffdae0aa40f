import { expect, it } from 'vitest';
import { parseManifest } from '../../../support/manifest.ts';
import { socrataMock } from './mocks/socrata.ts';
import { lakeOn, sorted, times } from './support.ts';

const ORIGIN = 'https://data.example.org';

function resolved(preset, query, fields = {}) {
  const entry = { source_name: 's', dataset_name: 'd', dataset_url: `${ORIGIN}/a`, ...fields, api: { preset, query } };
  return parseManifest(JSON.stringify({ datasets: [entry] }), 'manifest.yaml').datasets[0];
}

it.for([
  ['socrata', { $order: 'year DESC' }, 'year DESC,:id'],
  ['socrata', { $order: ':id DESC, year' }, ':id DESC, year'],
  ['socrata', { $order: 'year', $group: 'year' }, 'year'],
  ['socrata', { $order: 'year', $select: 'DISTINCT year' }, 'year'],
  ['ckan', { sort: 'name desc' }, 'name desc,id asc'],
  ['ckan_datastore', { sort: 'year' }, 'year,_id'],
  ['ckan_datastore', { sort: 'year', distinct: true }, 'year'],
  ['arcgis', { orderByFields: 'YEAR' }, 'YEAR,OBJECTID'],
  ['arcgis', { orderByFields: 'objectid' }, 'objectid'],
  ['arcgis', { orderByFields: 'FID' }, 'FID', { primary_key: ['FID'] }],
])('%s ends the order of %j in a unique field, where the rows have one', ([preset, query, order, fields]) => {
  expect(resolved(preset, query, fields).api.query[Object.keys(query)[0]]).toBe(order);
});

it.for(['', '?%24order=year&x=1'])('gets every row under an order that ties, at the address "%s"', async (search) => {
  const rows = times(9, (at) => ({ ':id': `row-${at}`, year: String(2020 + (at % 2)) }));
  const api = { preset: 'socrata', pagination: { size: 3 }, ...(!search && { query: { $order: 'year' } }) };
  const entry = { dataset_url: `${ORIGIN}/resource/abcd-1234.json${search}`, api };
  const lake = await lakeOn(ORIGIN, socrataMock(rows), entry);
  expect(sorted(await lake.published(), ':id')).toEqual(sorted(rows, ':id'));
  expect(new Set(lake.sent('$order'))).toEqual(new Set(['year,:id']));
});
