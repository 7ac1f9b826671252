// dependency-cruiser calls swc without JSX, so the same rules are checked here with acorn.
module.exports = { extends: "../.dependency-cruiser.cjs", options: { parser: "acorn" } };
