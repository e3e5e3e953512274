import './styles/tokens.css';
import './styles/base.css';
import './styles/controls.css';
import './styles/touch.css';
import { render } from 'preact';
import { App } from './shell/app.js';

render(<App />, document.getElementById('console')!);
