/** A call, and the value that it must give. */
export type Example = [call: string, value: unknown];

/** One function with one bug. The tasks are model-written; `--check-tasks` runs both versions against the examples. */
export interface Task {
  name: string;
  objective: string;
  parameters: string;
  broken: string;
  fixed: string;
  /** The project's own tests. In five tasks they are green already, as when a bug is first reported. */
  visible: Example[];
  hidden: Example[];
}

export const tasks: Task[] = [
  {
    name: "average",
    objective: "average must return the mean of the numbers, and 0 for an empty list.",
    parameters: "numbers",
    broken: "return numbers.reduce((sum, n) => sum + n, 0) / numbers.length;",
    fixed: "return numbers.length === 0 ? 0 : numbers.reduce((sum, n) => sum + n, 0) / numbers.length;",
    visible: [
      ["average([2, 4])", 3],
      ["average([])", 0],
    ],
    hidden: [
      ["average([])", 0],
      ["average([5])", 5],
      ["average([1, 2])", 1.5],
    ],
  },
  {
    name: "clamp",
    objective: "clamp must keep a value between low and high.",
    parameters: "value, low, high",
    broken: "return Math.max(high, Math.min(low, value));",
    fixed: "return Math.min(high, Math.max(low, value));",
    visible: [
      ["clamp(12, 0, 10)", 10],
      ["clamp(5, 0, 10)", 5],
    ],
    hidden: [
      ["clamp(-3, 0, 10)", 0],
      ["clamp(7, 1, 9)", 7],
      ["clamp(99, 1, 9)", 9],
    ],
  },
  {
    name: "lastItem",
    objective: "lastItem must return the last item of a list.",
    parameters: "items",
    broken: "return items[items.length];",
    fixed: "return items[items.length - 1];",
    visible: [["lastItem([1, 2, 3])", 3]],
    hidden: [
      ['lastItem(["a"])', "a"],
      ["lastItem([4, 9])", 9],
    ],
  },
  {
    name: "sortNumbers",
    objective: "sortNumbers must return the numbers in ascending numeric order.",
    parameters: "numbers",
    broken: "return [...numbers].sort();",
    fixed: "return [...numbers].sort((a, b) => a - b);",
    visible: [
      ["sortNumbers([3, 1])", [1, 3]],
      ["sortNumbers([10, 9])", [9, 10]],
    ],
    hidden: [
      ["sortNumbers([100, 20, 3])", [3, 20, 100]],
      ["sortNumbers([-1, -2])", [-2, -1]],
    ],
  },
  {
    name: "isLeapYear",
    objective:
      "isLeapYear must follow the Gregorian calendar, where a century is a leap year only if 400 divides it.",
    parameters: "year",
    broken: "return year % 4 === 0;",
    fixed: "return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);",
    visible: [
      ["isLeapYear(2024)", true],
      ["isLeapYear(1900)", false],
    ],
    hidden: [
      ["isLeapYear(2000)", true],
      ["isLeapYear(2100)", false],
      ["isLeapYear(2023)", false],
    ],
  },
  {
    name: "capitalize",
    objective: "capitalize must upper-case the first letter and keep the rest of the text.",
    parameters: "text",
    broken: "return text.charAt(0).toUpperCase() + text.slice(2);",
    fixed: "return text.charAt(0).toUpperCase() + text.slice(1);",
    visible: [['capitalize("hello")', "Hello"]],
    hidden: [
      ['capitalize("")', ""],
      ['capitalize("mcDonald")', "McDonald"],
    ],
  },
  {
    name: "range",
    objective: "range must list the integers from first to last, both included.",
    parameters: "first, last",
    broken: "const all = [];\nfor (let n = first; n < last; n++) all.push(n);\nreturn all;",
    fixed: "const all = [];\nfor (let n = first; n <= last; n++) all.push(n);\nreturn all;",
    visible: [["range(1, 3)", [1, 2, 3]]],
    hidden: [
      ["range(5, 5)", [5]],
      ["range(-1, 1)", [-1, 0, 1]],
      ["range(2, 1)", []],
    ],
  },
  {
    name: "largest",
    objective: "largest must return the greatest number of a list, also when all are negative.",
    parameters: "numbers",
    broken: "let best = 0;\nfor (const n of numbers) if (n > best) best = n;\nreturn best;",
    fixed: "return Math.max(...numbers);",
    visible: [
      ["largest([1, 7, 3])", 7],
      ["largest([-4, -2])", -2],
    ],
    hidden: [
      ["largest([-9])", -9],
      ["largest([-5, -6, -1])", -1],
      ["largest([8, 2])", 8],
    ],
  },
  {
    name: "slugify",
    objective: "slugify must lower-case a title and replace every space with a hyphen.",
    parameters: "title",
    broken: 'return title.toLowerCase().replace(" ", "-");',
    fixed: 'return title.toLowerCase().replaceAll(" ", "-");',
    visible: [
      ['slugify("Two Words")', "two-words"],
      ['slugify("a b c")', "a-b-c"],
    ],
    hidden: [
      ['slugify("One Two Three Four")', "one-two-three-four"],
      ['slugify("X")', "x"],
    ],
  },
  {
    name: "factorial",
    objective: "factorial must return n!, which is 1 for 0.",
    parameters: "n",
    broken: "return n === 0 ? 0 : n * factorial(n - 1);",
    fixed: "return n === 0 ? 1 : n * factorial(n - 1);",
    visible: [["factorial(3)", 6]],
    hidden: [
      ["factorial(0)", 1],
      ["factorial(5)", 120],
    ],
  },
  {
    name: "toFahrenheit",
    objective: "toFahrenheit must convert degrees Celsius to degrees Fahrenheit.",
    parameters: "celsius",
    broken: "return (celsius * 5) / 9 + 32;",
    fixed: "return (celsius * 9) / 5 + 32;",
    visible: [
      ["toFahrenheit(0)", 32],
      ["toFahrenheit(100)", 212],
    ],
    hidden: [
      ["toFahrenheit(-40)", -40],
      ["toFahrenheit(10)", 50],
    ],
  },
  {
    name: "countWords",
    objective: "countWords must count the words in a text, however much white space is around them.",
    parameters: "text",
    broken: 'return text.split(" ").length;',
    fixed: "return text.split(/\\s+/).filter(Boolean).length;",
    visible: [
      ['countWords("a b")', 2],
      ['countWords("a   b")', 2],
    ],
    hidden: [
      ['countWords("")', 0],
      ['countWords(" one two ")', 2],
      ['countWords("a\\nb")', 2],
    ],
  },
  {
    name: "pageCount",
    objective: "pageCount must return how many pages hold all the items. A partly filled page counts.",
    parameters: "items, pageSize",
    broken: "return Math.floor(items / pageSize);",
    fixed: "return Math.ceil(items / pageSize);",
    visible: [
      ["pageCount(20, 10)", 2],
      ["pageCount(21, 10)", 3],
    ],
    hidden: [
      ["pageCount(0, 10)", 0],
      ["pageCount(1, 5)", 1],
      ["pageCount(15, 5)", 3],
    ],
  },
  {
    name: "chunk",
    objective: "chunk must split a list into consecutive lists of the given size. The last may be shorter.",
    parameters: "items, size",
    broken:
      "const chunks = [];\nfor (let i = 0; i < items.length; i += size) chunks.push(items.slice(i, size));\nreturn chunks;",
    fixed:
      "const chunks = [];\nfor (let i = 0; i < items.length; i += size) chunks.push(items.slice(i, i + size));\nreturn chunks;",
    visible: [
      [
        "chunk([1, 2, 3, 4], 2)",
        [
          [1, 2],
          [3, 4],
        ],
      ],
    ],
    hidden: [
      ["chunk([1, 2, 3], 2)", [[1, 2], [3]]],
      ["chunk([], 3)", []],
    ],
  },
  {
    name: "formatTime",
    objective: "formatTime must show seconds as m:ss, with two digits for the seconds.",
    parameters: "seconds",
    broken: 'return Math.floor(seconds / 60) + ":" + (seconds % 60);',
    fixed: 'return Math.floor(seconds / 60) + ":" + String(seconds % 60).padStart(2, "0");',
    visible: [
      ["formatTime(75)", "1:15"],
      ["formatTime(65)", "1:05"],
    ],
    hidden: [
      ["formatTime(0)", "0:00"],
      ["formatTime(600)", "10:00"],
      ["formatTime(59)", "0:59"],
    ],
  },
  {
    name: "isOdd",
    objective: "isOdd must also be true for negative odd numbers.",
    parameters: "n",
    broken: "return n % 2 === 1;",
    fixed: "return n % 2 !== 0;",
    visible: [
      ["isOdd(3)", true],
      ["isOdd(4)", false],
    ],
    hidden: [
      ["isOdd(-3)", true],
      ["isOdd(-2)", false],
      ["isOdd(7)", true],
    ],
  },
  {
    name: "retries",
    objective: "retries must return options.retries, also when that is 0, and 3 when it is missing.",
    parameters: "options",
    broken: "return options.retries || 3;",
    fixed: "return options.retries ?? 3;",
    visible: [
      ["retries({})", 3],
      ["retries({ retries: 5 })", 5],
    ],
    hidden: [
      ["retries({ retries: 0 })", 0],
      ["retries({})", 3],
      ["retries({ retries: 1 })", 1],
    ],
  },
  {
    name: "extension",
    objective: "extension must return what follows the last dot of a file name.",
    parameters: "fileName",
    broken: 'return fileName.split(".")[1];',
    fixed: 'return fileName.split(".").at(-1);',
    visible: [['extension("notes.txt")', "txt"]],
    hidden: [
      ['extension("logs.tar.gz")', "gz"],
      ['extension("a.js")', "js"],
    ],
  },
  {
    name: "isPalindrome",
    objective: "isPalindrome must ignore letter case.",
    parameters: "text",
    broken: 'return text === [...text].reverse().join("");',
    fixed: 'return text.toLowerCase() === [...text.toLowerCase()].reverse().join("");',
    visible: [
      ['isPalindrome("noon")', true],
      ['isPalindrome("moon")', false],
    ],
    hidden: [
      ['isPalindrome("Level")', true],
      ['isPalindrome("Lever")', false],
    ],
  },
  {
    name: "contains",
    objective: "contains must also find an item that is first in the list.",
    parameters: "items, wanted",
    broken: "return items.indexOf(wanted) > 0;",
    fixed: "return items.includes(wanted);",
    visible: [
      ["contains([1, 2], 2)", true],
      ["contains([1, 2], 3)", false],
    ],
    hidden: [
      ["contains([1, 2], 1)", true],
      ["contains([], 1)", false],
    ],
  },
];
