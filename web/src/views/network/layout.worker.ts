import { layOut } from "./layout";
import type { Shape } from "./model";

onmessage = (event: MessageEvent<Shape>) => postMessage(layOut(event.data));
