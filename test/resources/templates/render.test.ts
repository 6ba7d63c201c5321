import { expect } from 'chai';
import { renderTemplate, TEMPLATE_LIMITS, TemplateError } from '../../../resources/templates/render.ts';

const scope = { node: { name: 'ace', values: { list: [1, 2] } }, env: { A: '<&>{{ node.name }}' } };

describe('templates', () => {
  it('pass values through as text', () => {
    expect(renderTemplate('{{ env.A }} {% for n in node.values.list %}{{ n }}{% endfor %}', scope)).to.equal(
      '<&>{{ node.name }} 12',
    );
  });

  it('may test for a node value, or give it a default', () => {
    expect(
      renderTemplate("{% if node.values.gpu %}gpu{% endif %}{{ node.values.tz | default: 'UTC' }}", scope),
    ).to.equal('UTC');
  });

  for (const [template, said] of [
    ['{{ nod.name }}', '"nod" is not a known variable'],
    ['{% if env.B %}{% endif %}', '"env.B" is not a known variable'],
    ['{{ node.values.tz }}', '"node.values.tz" has no value'],
    ['{{ node.values.constructor }}', 'has no value'],
    ['{{ node.name | shout }}', 'undefined filter'],
    ["{% include 'package.json' %}", 'cannot read another file'],
    ["{% render './package.json' %}", 'cannot read another file'],
    ["{{ 'now' | date: '%s' }}", 'different text each time'],
    ['{{ node.values.list | sample }}', 'different text each time'],
    ['{% for i in (1..999999999) %}{% endfor %}', 'limit of 16 MiB'],
    [`{% for i in (1..5000) %}${'x'.repeat(1000)}{% endfor %}`, 'limit of 4 MiB'],
  ]) {
    it(`refuse ${template.slice(0, 45)}`, () => {
      expect(() => renderTemplate(template, scope)).to.throw(TemplateError, said);
    });
  }

  it('are stopped when they run too long', () => {
    const { milliseconds } = TEMPLATE_LIMITS;
    TEMPLATE_LIMITS.milliseconds = 20;
    try {
      const loops =
        '{% assign all = (1..2000) %}{% for a in all %}{% for b in all %}{% for c in all %} {% endfor %}{% endfor %}{% endfor %}';
      expect(() => renderTemplate(loops, scope)).to.throw(TemplateError, 'runs past the limit');
      TEMPLATE_LIMITS.milliseconds = -1;
      expect(() => renderTemplate('{{ 1 }}', scope)).to.throw(TemplateError, 'runs past the limit');
    } finally {
      TEMPLATE_LIMITS.milliseconds = milliseconds;
    }
  });
});
