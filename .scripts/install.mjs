import { installIfNeeded } from "./prepare.mjs";

installIfNeeded();
