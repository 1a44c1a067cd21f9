import type { Support } from './property';
import { GLOBAL_SCOPE, type NamedProperty, type Scope, TOPIC_SCOPE } from './scope';

function accepted({ type, range, choices, synonyms }: NamedProperty): string {
  if (type === 'boolean') return 'true, false';
  if (type === 'pointer') return '';
  const values = range ? [`${range[0]} .. ${range[1]}`] : (choices ?? ['text']);
  const list = [...values, ...Object.keys(synonyms ?? {})].join(', ');
  return type === 'flags' ? `any of ${list}` : list;
}

function caveat(support: Support | undefined, subject = ''): string {
  if (!support || support.level === 'honoured') return '';
  return ` **${support.level === 'noted' ? 'No effect' : 'Refused'}${subject}:** ${support.reason}.`;
}

function row(property: NamedProperty): string {
  const names = [property.name, ...(property.aliases ?? [])].map((name) => `\`${name}\``);
  const description = [
    property.description,
    property.secret ? ' Secret.' : '',
    caveat(property.support),
    ...Object.entries(property.supportByValue ?? {}).map(([value, support]) =>
      caveat(support, ` as \`${value}\``),
    ),
  ];
  return `| ${[names.join(', '), accepted(property), property.default, description.join('')].join(' | ')} |`;
}

function section(title: string, scope: Scope, level: Support['level']): string {
  const rows = scope.properties.filter(({ support }) => (support?.level ?? 'honoured') === level);
  const head = '| Property | Values | Default | Description |\n| --- | --- | --- | --- |';
  return `## ${title}\n\n${head}\n${rows.map(row).join('\n')}\n`;
}

/** Every property, as Markdown tables. */
export function propertyReference(): string {
  return [
    section('Global properties', GLOBAL_SCOPE, 'honoured'),
    section('Topic properties', TOPIC_SCOPE, 'honoured'),
    section('Global properties with no effect', GLOBAL_SCOPE, 'noted'),
    section('Topic properties with no effect', TOPIC_SCOPE, 'noted'),
    section('Refused global properties', GLOBAL_SCOPE, 'refused'),
    section('Refused topic properties', TOPIC_SCOPE, 'refused'),
  ].join('\n');
}
