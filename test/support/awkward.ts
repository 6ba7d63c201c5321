import fc from 'fast-check';

const pieces = [
  ...'%$"\'\\`;#=&|<>(){}*~! \t\n\r\x01\x7f\x85é☃\u2028',
  '%n',
  '%%',
  '$HOME',
  '${HOME}',
  '$(id)',
  '\\n',
  '\\\n',
  '-',
  'a',
];

/** Text made of what means something to a shell or in a unit file. */
export const awkwardText = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''));
