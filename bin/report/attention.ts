import { datasetId } from '../../lambdas/manifest/dataset-names.ts';
import { counted } from '../../lambdas/text.ts';
import { type Finding, needsAttention, STATES } from '../status/findings.ts';
import type { DatasetStory } from './gather.ts';
import { badge, command, folded, type Html, markup, table } from './html.ts';

export const linkTo = ({ dataset }: DatasetStory): Html =>
  markup`<a href="#${datasetId(dataset)}">${datasetId(dataset)}</a>`;

export function attentionSection(stories: DatasetStory[]): Html {
  const active = stories.filter(({ dataset }) => !dataset.retired);
  const findings = active
    .flatMap((story) => story.findings.map((finding) => ({ story, finding })))
    .sort((a, b) => STATES.indexOf(a.finding.state) - STATES.indexOf(b.finding.state));
  const troubled = active.filter((story) => story.findings.some(needsAttention)).length;
  const verdict =
    troubled === 0
      ? `Nothing needs attention${findings.length > 0 ? `; ${counted(findings.length, 'thing')} to know` : ''}`
      : `${troubled} of ${counted(active.length, 'dataset')} ${troubled === 1 ? 'needs' : 'need'} attention`;
  const items = findings.map(({ story, finding }) => item(story, finding));
  return markup`<section id="attention"><h2>${verdict}</h2>${items.length > 0 && markup`<ul>${items}</ul>`}</section>`;
}

function item(story: DatasetStory, { state, messages, remedies }: Finding): Html {
  const { owner } = story.dataset;
  const [header, ...rows] = (state === 'quarantined' && story.refusal?.sample_rows) || [];
  return markup`<li data-state="${state}"><h3>${linkTo(story)} ${badge(state)}</h3>
${owner && markup`<p class="quiet">Owner: ${owner}</p>`}
${messages.map((message) => markup`<p>${message}</p>`)}
${remedies.map((remedy) => markup`<p><span class="quiet">${remedy.when}:</span> ${command(remedy.command)}</p>`)}
${header && folded('The first rows of the refused table', table(header, rows))}</li>`;
}
