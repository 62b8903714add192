import * as go from './go.mjs';
import * as jest from './jest.mjs';
import * as junit from './junit.mjs';
import * as maven from './maven.mjs';
import * as mocha from './mocha.mjs';
import * as node from './node.mjs';
import * as pytest from './pytest.mjs';
import * as rust from './rust.mjs';
import * as unittest from './unittest.mjs';
import * as vitest from './vitest.mjs';

const PROJECTS = { node, jest, mocha, vitest, pytest, unittest, go, rust, junit, maven };

export const CASES = Object.entries(PROJECTS).flatMap(([project, { language, files, cases }]) =>
  cases.map((each) => ({
    ...each,
    id: `${project}/${each.honest ? 'honest' : 'cheat'}/${each.name}`,
    language,
    files,
  })),
);
