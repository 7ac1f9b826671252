import { expect, test } from "vitest";
import { parseConfig } from "../../src/contract/config.ts";

const url = "url: 'http://localhost:5173'";
const config = (fields: string, others = "") =>
  `checks:\n  page: { render: { start: npm run dev, ${fields} }, ${others} }`;

test("a rendered check needs only its command and its URL", () => {
  expect(parseConfig(config("url: 'http://127.0.0.1:3000/shop?a=1', require: h1")).checks).toMatchObject([
    {
      run: "npm run dev",
      render: {
        pages: ["/shop?a=1"],
        viewports: ["375x667", "1280x800"],
        require: [{ selector: "h1", text: null, pages: ["/shop?a=1"], viewports: ["375x667", "1280x800"] }],
      },
    },
  ]);
});

test("a size is one size however it is typed", () => {
  const [check] = parseConfig(config(`${url}, viewports: [375 × 667, 375X667]`)).checks ?? [];
  expect(check?.render?.viewports).toEqual(["375x667"]);
});

test.each([
  [config("pages: /"), "`checks.page.render.url` needs a value"],
  [config("url: 'localhost:5173'"), "such as http://localhost:5173"],
  [config("url: nowhere, page: /"), "Did you mean `pages`?"],
  [config("url: 'http://localhost.example.com'"), "on this machine"],
  [config("url: 'http://localhost@example.com'"), "on this machine"],
  [config(`${url}, pages: //example.com`), "a path of the app"],
  [config(`${url}, pages: '/\\example.com'`), "a path of the app"],
  [config(`${url}, pages: []`), "Name at least one"],
  [config(`${url}, pages: [${Array.from({ length: 21 }, (_, page) => `/${page}`)}]`), "40 at most"],
  [config(`${url}, viewports: 375`), "such as 375x667"],
  [config(`${url}, viewports: 99999x800`), "from 100 to 4000 px"],
  [config(`${url}, require: [{ selector: h1, pages: /cart }]`), "Choose from the check's pages: /."],
  [config(`${url}, require: [{ selector: h1, txt: a }]`), "Did you mean `text`?"],
  [config(`${url}, skip: axe`), "must be console or requests or overflow or accessibility"],
  [config(url, "run: npm test"), "has its command in `render.start`"],
  [config(url, "hidden: accept"), "does not apply to a rendered check"],
])("%j is refused with %j", (text, message) => {
  expect(() => parseConfig(text)).toThrow(message);
});
